// Holds the manual, the scene reader, the fingerprints and the keyed C setter to the schema, so that none can miss a
// field.

#include "solver/schema/schema.hpp"

#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "capi/handles.hpp"
#include "io/fingerprint.hpp"
#include "solver/common/names.hpp"
#include "tests/capi/owners.hpp"
#include "tests/support/block_scene.hpp"

namespace tetfem::testing {
namespace {

using detail::HasSchema;
using detail::is_a;
using detail::Key;
using detail::RecordList;
using detail::Schema;
using KeySet = std::set<std::string>;

// The keys that the tables under a heading have in their first column, in backquotes.
KeySet documented_keys(const std::string& page, const std::string& heading) {
  std::istringstream lines(text_in(std::filesystem::path(TETFEM_SOURCE_DIR) / "docs" / page));
  KeySet keys;
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("## ")) inside = line == "## " + heading;
    if (!inside || !line.starts_with("| ")) continue;
    std::istringstream pieces(line.substr(0, line.find(" | ")));
    for (std::string before, quoted; std::getline(pieces, before, '`') && std::getline(pieces, quoted, '`');) {
      const std::size_t start = quoted.find_first_not_of('[');
      keys.insert(quoted.substr(start, quoted.find_first_of(" ]") - start));
    }
  }
  return keys;
}

template <class Record>
KeySet schema_keys() {
  const std::vector<std::string> keys = detail::scene_keys_of<Record>();
  return {keys.begin(), keys.end()};
}

TEST(Schema, HasTheKeysOfTheManualsTables) {
  EXPECT_EQ(documented_keys("scenes.md", "Top level"), schema_keys<tetfem::Setup>());
  EXPECT_EQ(documented_keys("scenes.md", "Selections"), schema_keys<Selector>());
  EXPECT_EQ(documented_keys("scenes.md", "Curves"), schema_keys<Curve>());
  EXPECT_EQ(documented_keys("scenes.md", "`[analysis]`"), schema_keys<Analysis>());
  detail::for_each_member<tetfem::Setup>([]<class List>(const Key& key, List tetfem::Setup::* /*member*/) {
    if constexpr (RecordList<List>) {
      const KeySet documented = std::same_as<List, std::vector<Tool>>
                                    ? documented_keys("tools.md", "In a scene")
                                    : documented_keys("scenes.md", std::string("`[[") + key.setting + "]]`");
      EXPECT_EQ(documented, schema_keys<typename List::value_type>()) << key.setting;
    }
  });
}

struct Leaf {
  std::string path;  // such as support[0].curve.end
  std::string name;  // such as Curve.end
  bool matters;
};

// Calls `visit(leaf, value, default)` for each field that is no record.
template <HasSchema Record>
void for_each_leaf(Record& record, const std::string& prefix, bool matters, const auto& visit) {
  detail::for_each_member<Record>([&]<class Value>(const Key& key, Value Record::*member) {
    const Leaf leaf{prefix + key.setting_name(), std::string(Schema<Record>::name) + "." + key.name,
                    matters && key.matters != detail::Matters::never};
    Value& value = record.*member;
    if constexpr (HasSchema<Value>) {
      for_each_leaf(value, leaf.path + ".", leaf.matters, visit);
    } else if constexpr (requires { requires is_a<Value, std::optional> && HasSchema<typename Value::value_type>; }) {
      if (value) for_each_leaf(*value, leaf.path + ".", leaf.matters, visit);
    } else if constexpr (RecordList<Value>) {
      for (std::size_t i = 0; i < value.size(); ++i)
        for_each_leaf(value[i], leaf.path + "[" + std::to_string(i) + "].", leaf.matters, visit);
    } else {
      visit(leaf, value, Record{}.*member);
    }
  });
}

template <class T>
void add_leaf_names(KeySet& names) {
  if constexpr (is_a<T, std::optional> || is_a<T, std::vector>) {
    add_leaf_names<typename T::value_type>(names);
  } else if constexpr (HasSchema<T>) {
    T record{};
    for_each_leaf(record, "", true,
                  [&](const Leaf& leaf, const auto& /*value*/, const auto& /*default*/) { names.insert(leaf.name); });
    detail::for_each_member<T>(
        [&]<class Value>(const Key& /*key*/, Value T::* /*member*/) { add_leaf_names<Value>(names); });
  }
}

template <class T>
void perturb(T& value) {
  if constexpr (std::is_enum_v<T> || std::same_as<T, bool>) {
    value = static_cast<T>(value == T{} ? 1 : 0);
  } else if constexpr (std::is_arithmetic_v<T>) {
    value += 1;
  } else if constexpr (is_a<T, std::optional>) {
    perturb(value ? *value : value.emplace());
  } else if constexpr (std::same_as<T, TriangleMesh>) {
    perturb(value.vertices);
  } else if constexpr (is_a<T, std::map>) {
    perturb(value["young"]);
  } else {
    if constexpr (requires { value.resize(1); }) value.resize(std::max<std::size_t>(value.size(), 1));
    perturb(value.front());
  }
}

void flatten(const auto& value, std::vector<double>& numbers) {
  if constexpr (requires { numbers.push_back(value); }) {
    numbers.push_back(value);
  } else if constexpr (requires { value.has_value(); }) {
    if (value) flatten(*value, numbers);
  } else {
    for (const auto& item : value) flatten(item, numbers);
  }
}

template <class T>
void set_by_key(tetfem_setup* setup, const std::string& key, const T& value) {
  if constexpr (std::is_enum_v<T>) {
    set_by_key(setup, key, detail::name_of(value));
  } else if constexpr (std::same_as<T, std::string>) {
    c::ok(tetfem_setup_set_text(setup, key.c_str(), value.c_str()));
  } else if constexpr (is_a<T, std::map>) {
    for (const auto& [name, numbers] : value) set_by_key(setup, (key + ".").append(name), numbers);
  } else if constexpr (std::same_as<T, TriangleMesh>) {
    set_by_key(setup, key + ".vertices", value.vertices);
    set_by_key(setup, key + ".triangles", value.triangles);
  } else if constexpr (std::same_as<T, decltype(Support::displacement)>) {
    for (int axis = 0; axis < 3; ++axis) set_by_key(setup, key + "." + "xyz"[axis], value[axis]);
  } else if constexpr (std::same_as<T, decltype(Material::fibres)>) {
    for (std::size_t i = 0; i < value.size(); ++i) set_by_key(setup, key + "[" + std::to_string(i) + "]", value[i]);
  } else {
    std::vector<double> numbers;
    flatten(value, numbers);
    c::ok(tetfem_setup_set_numbers(setup, key.c_str(), numbers.data(), std::ssize(numbers)));
  }
}

// A scene that gives every field a value other than its default. It need not make sense.
class EveryField : public ::testing::Test {
 protected:
  [[nodiscard]] static auto fingerprints(const tetfem::Setup& of) {
    return detail::fingerprints_of({}, of, detail::FingerprintForm::with_faces);
  }

  tetfem::Setup setup = read_scene(TETFEM_SOURCE_DIR "/tests/io/every_field.toml").setup;
};

TEST_F(EveryField, IsReadFromAScene) {
  KeySet unread;
  add_leaf_names<tetfem::Setup>(unread);
  for_each_leaf(setup, "", true, [&]<class T>(const Leaf& leaf, const T& value, const T& by_default) {
    if constexpr (std::same_as<T, TriangleMesh>) {
      if (!value.vertices.empty()) unread.erase(leaf.name);
    } else if (value != by_default) {
      unread.erase(leaf.name);
    }
  });
  EXPECT_THAT(unread, ::testing::IsEmpty()) << "give these in every_field.toml";
}

TEST_F(EveryField, ChangesAFingerprintUnlessItIsNoPartOfTheProblem) {
  const auto before = fingerprints(setup);
  std::map<std::string, bool> seen;
  for_each_leaf(setup, "", true, [&](const Leaf& leaf, auto& value, const auto& /*default*/) {
    const auto kept = value;
    perturb(value);
    const bool changed = fingerprints(setup) != before;
    value = kept;
    if (leaf.matters) {
      seen[leaf.name] |= changed;
    } else {
      EXPECT_FALSE(changed) << leaf.path;
    }
  });
  EXPECT_GT(seen.size(), 50);
  for (const auto& [name, changed] : seen) EXPECT_TRUE(changed) << name;
}

TEST_F(EveryField, CanBeSetByItsKeyFromC) {
  const c::Owner<tetfem_setup> copy = c::setup_of(box_of(1, 1, 1));
  for_each_leaf(setup, "", true, [&](const Leaf& leaf, const auto& value, const auto& /*default*/) {
    set_by_key(copy.get(), leaf.path, value);
  });
  EXPECT_EQ(fingerprints(copy->setup), fingerprints(setup));
  EXPECT_EQ(copy->setup.probes.at(0).point, setup.probes.at(0).point);
  EXPECT_EQ(copy->setup.analysis.max_iterations, setup.analysis.max_iterations);
}

}  // namespace
}  // namespace tetfem::testing
