#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "solver/common/names.hpp"

namespace tetfem::detail {

using Words = std::vector<std::string>;

/// Throws `InputError`, naming the line.
[[nodiscard]] toml::table parse_toml(const std::filesystem::path& path);

/// A view of one value in a scene file. Asked for what it is not, it throws `InputError` with its file and line.
class Entry {
 public:
  /// The whole of a file. Both arguments must outlive every entry.
  Entry(const toml::table& root, const std::filesystem::path& file) : node_(&root), file_(&file) {}

  /// Such as `support[0].curve`.
  [[nodiscard]] const std::string& setting() const { return setting_; }
  [[noreturn]] void refuse(const std::string& why) const;
  /// Adds the place of every key and table below this one, under its setting.
  void list_origins(std::map<std::string, std::string>& origins) const;

  [[nodiscard]] bool is_text() const { return node_->is_string(); }
  [[nodiscard]] bool is_list() const { return node_->is_array(); }
  [[nodiscard]] bool is_table() const { return node_->is_table(); }

  /// Finite.
  [[nodiscard]] double number() const;
  [[nodiscard]] double positive_number() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Vector vector() const;
  template <class Meaning>
  [[nodiscard]] Meaning choice(const Names<Meaning>& names) const {
    Words words;
    for (const auto& name : names) words.push_back(name.first);
    return names[index_among(words)].second;
  }

  [[nodiscard]] std::vector<Entry> items() const;
  /// A list of exactly `count` items. `form` shows one.
  [[nodiscard]] std::vector<Entry> items(std::size_t count, std::string_view form) const;
  [[nodiscard]] std::vector<Entry> one_or_more() const;

  // Of a table.
  [[nodiscard]] Words keys() const;
  [[nodiscard]] std::optional<Entry> find(std::string_view key) const;
  [[nodiscard]] Entry at(std::string_view key) const;
  /// Every `[[key]]`.
  [[nodiscard]] std::vector<Entry> tables(std::string_view key) const;
  /// Refuses any other key, and suggests the nearest.
  void allow_only(const Words& allowed) const;
  /// The one of `alternatives` that the table has, if any. Two are refused.
  [[nodiscard]] std::optional<std::string> which_of(const Words& alternatives) const;

 private:
  [[nodiscard]] Entry child(const toml::node& node, std::string setting) const;
  [[nodiscard]] std::string place() const;
  [[nodiscard]] std::string title() const;
  [[noreturn]] void refuse_type(std::string_view wanted) const;
  [[nodiscard]] const toml::table& table() const;
  [[nodiscard]] std::size_t index_among(const Words& words) const;

  const toml::node* node_;
  const std::filesystem::path* file_;
  std::string setting_;
};

}  // namespace tetfem::detail
