#include "ranks/subdomain.hpp"

#include <set>

#include "io/checkpoint.hpp"
#include "ranks/packing.hpp"
#include "ranks/result_joiner.hpp"
#include "solver/api/access.hpp"

namespace tetfem::detail {
namespace {

// They stay sorted, and one that several ranks have is kept once.
void add_rows(std::span<const double> rows, std::size_t width, std::vector<double>& whole) {
  whole.insert(whole.end(), rows.begin(), rows.end());
  std::set<std::vector<double>> sorted;
  for (std::span left(whole); !left.empty(); left = left.subspan(width))
    sorted.emplace(left.begin(), left.first(width).end());
  whole.clear();
  for (const std::vector<double>& row : sorted) whole.insert(whole.end(), row.begin(), row.end());
}

// Lists, and records that are not fields, go to every rank.
Records cut_records(const Records& whole, const ModelData& model, const Numbering& numbering) {
  Records part;
  for (const StateField& field : model.conditions.fields) {
    if (field.domain == StateField::listed || (field.is_optional && !whole.contains(field.name))) continue;
    part[field.name] = numbering.of(field).cut(RecordReader(whole).list(field.name, model.size_of(field)), field.width);
  }
  for (const auto& [name, values] : whole) part.try_emplace(name, values);
  return part;
}

}  // namespace

Subdomain::Subdomain(MpiRanks& ranks, const Partitioner& partitioner, const Scene& scene, const Model& model,
                     const std::optional<State>& state)
    : ranks_(ranks), fingerprints_(problem_records(model)), merged_nodes_(Access::data(model).merged_nodes) {
  const std::string whole_scene = packed(scene);
  for (int rank = partitioner.count() - 1; rank >= 0; --rank) {  // its own last, to keep
    numbering_ = partitioner.numbering(rank);
    ModelData part = partitioner.model(rank, numbering_);
    scene_ = {scene.path, scene.mesh_path, partitioner.piece(scene.mesh_file, part, numbering_), part.setup,
              scene.samples};
    if (state) state_ = cut_records(Access::data(*state).records, Access::data(model), numbering_);
    const auto start = [&](std::size_t slice) { return whole_scene.size() * slice / partitioner.count(); };
    slice_ = whole_scene.substr(start(rank), start(rank + 1) - start(rank));
    if (rank > 0) {
      ranks_.send(rank, packed(part, scene_, numbering_, state_, slice_));
    } else {
      adopt(std::move(part));
    }
  }
}

Subdomain::Subdomain(MpiRanks& ranks) : ranks_(ranks) {
  ModelData part;
  unpack(ranks_.receive(0), part, scene_, numbering_, state_, slice_);
  adopt(std::move(part));
}

void Subdomain::adopt(ModelData part) {
  part.part.ranks = &ranks_;
  model_ = Access::model(std::move(part));
}

State Subdomain::take_state() { return Access::state({model(), std::move(state_)}); }

template <class T, class Take>
void Subdomain::gather(const T& own, Take take) {
  if (ranks_.rank() > 0) return ranks_.send(0, packed(numbering_, own));
  take(numbering_, own);
  for (int rank = 1; rank < ranks_.size(); ++rank) {
    Numbering numbering;
    T theirs;
    unpack(ranks_.receive(rank), numbering, theirs);
    take(numbering, theirs);
  }
}

void Subdomain::write_checkpoint(const std::filesystem::path& path, const State& state, const Records& extras) {
  const ModelData& data = Access::data(model());
  Records whole;
  gather(Access::data(state).records, [&](const Numbering& numbering, const Records& part) {
    for (const StateField& field : data.conditions.fields) {
      if (field.domain == StateField::listed) {
        add_rows(part.at(field.name), field.width, whole[field.name]);
      } else if (part.contains(field.name)) {
        numbering.of(field).paste(part.at(field.name), whole[field.name], field.width);
      }
    }
    for (const auto& [name, values] : part) whole.try_emplace(name, values);
  });
  std::optional<std::string> failure;
  try {
    if (ranks_.rank() == 0) write_records(path, {&fingerprints_, &whole, &extras});
  } catch (const Error& error) {
    failure = error.what();
  }
  if (data.part.any(failure.has_value())) throw SystemError(failure.value_or("rank 0 could not write it"));
}

Scene Subdomain::gather_scene() {
  std::string bytes;
  gather(std::exchange(slice_, {}), [&](const Numbering& /*numbering*/, const std::string& slice) { bytes += slice; });
  Scene whole;
  if (ranks_.rank() == 0) unpack(std::move(bytes), whole);
  return whole;
}

Result Subdomain::gather_result(const Result& own, const MeshFile& whole) {
  ResultJoiner joiner(whole);
  gather(std::pair(own, Access::data(model()).part.input_tet), [&](const Numbering& numbering, const auto& part) {
    joiner.add(part.first, numbering.nodes, {part.second, whole.mesh.tets.size()});
  });
  return ranks_.rank() == 0 ? std::move(joiner).finish(merged_nodes_) : Result{};
}

std::vector<Patch> Subdomain::gather_patches(const std::vector<Patch>& own) {
  std::vector<Patch> all;
  gather(own, [&](const Numbering& numbering, const std::vector<Patch>& patches) {
    for (const Patch& patch : patches) {
      for (std::int32_t& node : all.emplace_back(patch).nodes) node = numbering.nodes.members[node];
    }
  });
  return all;
}

}  // namespace tetfem::detail
