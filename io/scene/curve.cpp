#include <fmt/format.h>

#include <algorithm>

#include "io/scene/parts.hpp"

namespace tetfem::detail {
namespace {

struct CurveForm {
  CurveShape shape;
  Words keys;
};

}  // namespace

Curve read_curve(const std::optional<Entry>& entry) {
  if (!entry) return {};
  const bool has_keys = entry->is_table();
  if (has_keys) entry->allow_only({"shape", "start", "end", "frequency", "points"});
  const Entry shape = has_keys ? entry->at("shape") : *entry;
  const auto form = shape.choice<CurveForm>({{"step", {CurveShape::step, {"start"}}},
                                             {"linear", {CurveShape::linear, {"start", "end"}}},
                                             {"smooth", {CurveShape::smooth, {"start", "end"}}},
                                             {"sine", {CurveShape::sine, {"frequency", "start"}}},
                                             {"table", {CurveShape::table, {"points"}}}});
  Curve curve{.shape = form.shape};
  if (!has_keys) {
    if (form.shape != CurveShape::sine && form.shape != CurveShape::table) return curve;
    shape.refuse(fmt::format(R"(write this curve as {{ shape = "{}", {} = ... }})", shape.text(), form.keys.front()));
  }
  for (const std::string& key : entry->keys()) {
    if (key == "shape" || std::ranges::find(form.keys, key) != form.keys.end()) continue;
    entry->at(key).refuse(fmt::format(R"("{}" does not apply to a {} curve, which takes {})", key, shape.text(),
                                      fmt::join(form.keys, " and ")));
  }
  if (const auto start = entry->find("start")) curve.start = start->number();
  if (const auto end = entry->find("end")) curve.end = end->number();
  if (form.shape == CurveShape::sine) curve.frequency = entry->at("frequency").number();
  if (form.shape == CurveShape::table) {
    for (const Entry& point : entry->at("points").items()) {
      const std::vector<Entry> pair = point.items(2, "a pair, [time, factor]");
      curve.points.push_back({pair[0].number(), pair[1].number()});
    }
  }
  return curve;
}

}  // namespace tetfem::detail
