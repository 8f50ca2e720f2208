#include "solver/engine/engine_state.hpp"

#include <cstring>

namespace tetfem::detail {
namespace {

constexpr std::array nodal_records{std::pair{"displacement", Field::displacement},
                                   std::pair{"half_step_velocity", Field::half_step_velocity}};

}  // namespace

std::vector<FieldRecord> field_records(const ModelData& model) {
  const std::size_t nodes = model.mesh.nodes.size();
  const std::size_t history = model.materials.history_size();
  std::vector<FieldRecord> fields{{"displacement", Over::nodes, 3, 3 * nodes},
                                  {"half_step_velocity", Over::nodes, 3, 3 * nodes},
                                  {"history", Over::tets, 1, history},
                                  {"history_dropped", Over::tets, 1, history}};
  if (const std::size_t tools = model.setup.tools.size(); tools > 0) {
    fields.push_back({"contact.touches", Over::faces, 8, 8 * tools * model.contact.faces.size()});
    fields.push_back({"contact.grasps", Over::nodes, 4, 4 * nodes});
  }
  return fields;
}

void store_engine_state(const ModelData& model, Engine& engine, Records& records) {
  std::vector<Vector> field(model.mesh.nodes.size());
  for (const auto& [name, which] : nodal_records) {
    engine.read(which, field);
    records[name].resize(3 * field.size());
    std::memcpy(records[name].data(), field.data(), field.size() * sizeof(Vector));
  }
  PronyHistory history = engine.history_variables().read_history();
  records["history"] = std::move(history.values);
  records["history_dropped"] = std::move(history.dropped);
  if (!model.setup.tools.empty()) {
    ContactMemory contacts = engine.history_variables().read_contacts();
    records["contact.touches"] = std::move(contacts.touches);
    records["contact.grasps"] = std::move(contacts.grasps);
  }
  RecordWriter{records}("inversions", engine.inversions());
}

void load_engine_state(const ModelData& model, Engine& engine, const RecordReader& reader) {
  std::map<std::string_view, const std::vector<double>*> lists;
  for (const FieldRecord& record : field_records(model)) lists[record.name] = &reader.list(record.name, record.size);
  std::vector<Vector> field(model.mesh.nodes.size());
  for (const auto& [name, which] : nodal_records) {
    std::memcpy(field.data(), lists.at(name)->data(), field.size() * sizeof(Vector));
    engine.write(which, field);
  }
  engine.history_variables().write_history({*lists.at("history"), *lists.at("history_dropped")});
  if (!model.setup.tools.empty())
    engine.history_variables().write_contacts({*lists.at("contact.touches"), *lists.at("contact.grasps")});
  std::int64_t inversions = 0;
  reader("inversions", inversions);
  engine.set_inversions(inversions);
}

}  // namespace tetfem::detail
