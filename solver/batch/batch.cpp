#include "tetfem/batch.hpp"

#include "mesh/team.hpp"
#include "solver/api/access.hpp"
#include "solver/api/steering.hpp"
#include "solver/batch/batch_state.hpp"
#include "solver/common/requirements.hpp"

namespace tetfem {
namespace detail {
namespace {

constexpr double any_value = -std::numeric_limits<double>::infinity();

void require_reachable(const BatchState& state, Device where, const char* name) {
  if (where == Device::cuda && !state.target.gpu)
    throw InputError(fmt::format("the {} are on a GPU, but the batch runs on the CPU", name));
}

// `check(numbers)` is given each scene's, if they are on the host. It throws `InputError`.
GivenNumbers on_device(BatchState& state, int slot, const BatchInput& input, int width, const char* name, auto check) {
  if (input.size != std::size_t{1} * width * state.count || input.data == nullptr)
    throw InputError(fmt::format("the {} need {} numbers for each of {} scenes, but there are {} in all", name, width,
                                 state.count, input.size));
  require_reachable(state, input.device, name);
  const GivenNumbers given{input.data, input.precision == Precision::float64};
  if (input.device == Device::cuda) return given;
  for (int scene = 0; scene < state.count; ++scene) {
    std::array<double, 4> own{};
    for (int i = 0; i < width; ++i) own[i] = given[std::ptrdiff_t{scene} * width + i];
    try {
      if (!std::ranges::all_of(own, [](double it) { return std::abs(it) < 1e29; }))
        throw InputError(fmt::format("the {} are not finite, or are absurdly large", name));
      check(std::span<const double>(own).first(width));
    } catch (const InputError& error) {
      throw InputError(fmt::format("scene {}: {}", scene, error.what()));
    }
  }
  return {state.upload(slot, input.data, input.size * (given.is_double ? sizeof(double) : sizeof(float))),
          given.is_double};
}

void take_any(std::span<const double> /*numbers*/) {}

// A simulation checks on the host that such supports agree.
bool shares_a_direction(const ModelData& model, int support) {
  bool shares = false;
  for_each_node(model.table(constraint_table), [&](std::span<const Constraint> of_node) {
    shares |= std::ranges::count(of_node, support, &Constraint::support) > 0 &&
              ActiveConstraints(model, of_node, 0).count() < count_of(of_node);
  });
  return shares;
}

}  // namespace

}  // namespace detail

Batch::Batch(const Model& model, int count, const Options& options, double contact_room)
    : state_(detail::make_batch_state(model, count, options, contact_room)) {}
Batch::Batch(Batch&& other) noexcept = default;
Batch& Batch::operator=(Batch&& other) noexcept = default;
Batch::~Batch() = default;

void Batch::advance(double seconds) {
  if (!(seconds >= 0) || std::isinf(seconds)) throw InputError(fmt::format("cannot advance by {} s", seconds));
  state_->advance(seconds);
  state_->end_call();
}

void Batch::reset() {
  state_->run(detail::ResetStage{});
  state_->end_call();
}

void Batch::reset(std::span<const std::uint8_t> mask, Device where) {
  if (std::ssize(mask) != count())
    throw InputError(fmt::format("the mask has {} entries for {} scenes", mask.size(), count()));
  detail::require_reachable(*state_, where, "mask's entries");
  const void* const given = where == Device::cuda ? mask.data() : state_->upload(0, mask.data(), mask.size());
  state_->run(detail::ResetStage{{}, static_cast<const std::uint8_t*>(given)});
  state_->end_call();
}

void Batch::move_tool(int tool, const BatchInput& positions, const BatchInput& orientations) {
  const detail::ModelData& data = state_->model;
  detail::require_item(tool, data.setup.tools.size(), "tool");
  detail::require_driven(data.setup.tools[tool]);
  const auto check = [](std::span<const double> q) { detail::require_pose({{}, {q[0], q[1], q[2], q[3]}}); };
  state_->run(detail::CommandStage{{},
                                   detail::tool_control(data, tool),
                                   detail::ControlKind::pose,
                                   detail::on_device(*state_, 0, positions, 3, "positions", detail::take_any),
                                   3,
                                   orientations.size > 0
                                       ? detail::on_device(*state_, 1, orientations, 4, "orientations", check)
                                       : detail::GivenNumbers{},
                                   detail::any_value});
  state_->end_call();
}

void Batch::move_support(int support, const BatchInput& displacements, const BatchInput& degrees) {
  const detail::ModelData& data = state_->model;
  detail::require_item(support, data.setup.supports.size(), "support");
  detail::require_movable(data.setup.supports[support], degrees.size > 0);
  if (data.conditions.has_shared_nodes && detail::shares_a_direction(data, support)) {
    throw InputError(
        fmt::format(R"(a batch cannot move support "{}", since another holds some of its nodes in the same direction)",
                    data.setup.supports[support].name));
  }
  state_->run(detail::CommandStage{{},
                                   support,
                                   detail::ControlKind::support,
                                   detail::on_device(*state_, 0, displacements, 3, "displacements", detail::take_any),
                                   3,
                                   degrees.size > 0
                                       ? detail::on_device(*state_, 1, degrees, 1, "degrees", detail::take_any)
                                       : detail::GivenNumbers{},
                                   detail::any_value});
  state_->end_call();
}

void Batch::set_load(std::string_view key, const BatchInput& values) {
  const detail::ModelData& data = state_->model;
  const int index = detail::control_of_load(data, key);
  const detail::Control& control = data.conditions.controls[index];
  const auto check = [&](std::span<const double> value) { detail::require_possible(key, value[0]); };
  state_->run(detail::CommandStage{{},
                                   index,
                                   control.kind,
                                   detail::on_device(*state_, 0, values, control.width, "values", check),
                                   control.width,
                                   {},
                                   detail::lowest_value_of(key)});
  state_->end_call();
}

void Batch::set_material(int material, std::span<const std::int32_t> scenes, std::span<const MaterialChange> changes) {
  const detail::TeamSize team(options().threads);
  const std::vector<detail::PackedMaterials> packed = state_->materials.change(material, scenes, changes);
  for (std::size_t i = 0; i < scenes.size(); ++i) state_->write_materials(scenes[i], packed[i]);
}

BatchArray Batch::device_array(BatchField field) {
  const BatchArray array = state_->fill(field);
  state_->end_call();
  return array;
}

const SceneStatus* Batch::device_statuses() {
  const SceneStatus* const array = state_->fill_statuses();
  state_->end_call();
  return array;
}

std::vector<double> Batch::read(BatchField field) {
  const BatchArray array = state_->fill(field);
  const auto fetch = [&]<class Real>(std::vector<Real> numbers) {
    numbers.resize(array.shape[0] * array.shape[1] * array.shape[2]);
    state_->executor().copy(numbers.data(), array.data, std::span(numbers).size_bytes());
    return std::vector<double>(numbers.begin(), numbers.end());
  };
  return array.precision == Precision::float32 ? fetch(std::vector<float>()) : fetch(std::vector<double>());
}

std::vector<SceneStatus> Batch::statuses() {
  std::vector<SceneStatus> all(count());
  state_->executor().copy(all.data(), state_->fill_statuses(), std::span(all).size_bytes());
  return all;
}

void Batch::wait() { state_->executor().wait(); }

int Batch::count() const { return state_->count; }

const Model& Batch::model() const { return state_->owner; }

const Options& Batch::options() const { return state_->target.options; }

std::size_t Batch::device_bytes() const { return state_->device_bytes(); }

}  // namespace tetfem
