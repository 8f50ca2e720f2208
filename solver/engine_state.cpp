#include "solver/engine_state.hpp"

#include <cstring>

namespace tetfem::detail {
namespace {

constexpr std::array nodal_records{std::pair{"displacement", Field::displacement},
                                   std::pair{"half_step_velocity", Field::half_step_velocity}};

}  // namespace

void store_engine_state(const ModelData& model, Engine& engine, Records& records) {
  std::vector<Vector> field(model.mesh.nodes.size());
  for (const auto& [name, which] : nodal_records) {
    engine.read(which, field);
    records[name].resize(3 * field.size());
    std::memcpy(records[name].data(), field.data(), field.size() * sizeof(Vector));
  }
  PronyHistory history = engine.memories().read_history();
  records["history"] = std::move(history.values);
  records["history_dropped"] = std::move(history.dropped);
  if (!model.setup.tools.empty()) {
    ContactMemory contacts = engine.memories().read_contacts();
    records["contact.touches"] = std::move(contacts.touches);
    records["contact.grasps"] = std::move(contacts.grasps);
  }
  RecordWriter{records}("inversions", engine.inversions());
}

void load_engine_state(const ModelData& model, Engine& engine, const RecordReader& reader) {
  std::vector<Vector> field(model.mesh.nodes.size());
  for (const auto& [name, which] : nodal_records) {
    std::memcpy(field.data(), reader.list(name, 3 * field.size()).data(), field.size() * sizeof(Vector));
    engine.write(which, field);
  }
  const std::size_t size = model.materials.history_size();
  engine.memories().write_history({reader.list("history", size), reader.list("history_dropped", size)});
  if (!model.setup.tools.empty()) {
    engine.memories().write_contacts(
        {reader.list("contact.touches", 8 * model.setup.tools.size() * model.contact.faces.size()),
         reader.list("contact.grasps", 4 * field.size())});
  }
  std::int64_t inversions = 0;
  reader("inversions", inversions);
  engine.set_inversions(inversions);
}

}  // namespace tetfem::detail
