#include "solver/analysis/measure.hpp"

#include "solver/model/supports.hpp"

namespace tetfem::detail {
namespace {

struct HeldComponent {
  int sample;  // among the watched nodes
  int node;
  int axis;
  int support;
  double velocity, acceleration;
};

template <class Visit>
void for_each_held(const ModelData& model, const Controls& controls, const TimeState& time_state, Visit visit) {
  for (int sample = 0; sample < count_of(model.watched); ++sample) {
    const int node = model.watched[sample];
    for (int axis = 0; axis < 3; ++axis) {
      const int support = model.constraint_map[node].of_axis[axis] - 1;
      if (support < 0) continue;
      const NodeRates rates = controls.rates(support, time_state.factors[support], node);
      visit(HeldComponent{sample, node, axis, support, array_of(rates.velocity)[axis],
                          array_of(rates.acceleration)[axis]});
    }
  }
}

Vector plus(const Vector& a, const Vector& b) { return array_of(vec_of(a) + vec_of(b)); }

template <class Pair>
Pair plus_force_and_torque(const Pair& a, const Pair& b) {
  return {plus(a.force, b.force), plus(a.torque, b.torque)};
}

}  // namespace

PostProcessor::PostProcessor(const ModelData& model, const Controls& controls, Engine& engine)
    : model_(model), controls_(controls), engine_(engine), samples_(model.watched.size()) {}

void PostProcessor::zero(const TimeState& time_state) {
  if (model_.keeps_balance()) start_ = observe(time_state);
}

Measurements PostProcessor::measure(const Procedure& procedure) {
  const TimeState time_state = procedure.time_state();
  const Totals now = observe(time_state);
  Measurements found{reactions(time_state), probes(), {now.free_kinetic + now.held_kinetic, now.strain}};
  found.tools.resize(model_.setup.tools.size());
  read_wrenches(procedure, found.tools);
  if (model_.keeps_balance()) found.energies.balance = balance(now);
  return found;
}

void PostProcessor::read_wrenches(const Procedure& procedure, std::span<Wrench> out) {
  engine_.read_wrenches(out);
  model_.part.merge_each(out, plus_force_and_torque<Wrench>);
  for (int tool = 0; tool < count_of(out); ++tool) {
    out[tool].position = controls_.pose(tool, procedure.factor(model_.tool_channel(tool)).value).position;
  }
}

void PostProcessor::find_wrenches(const Procedure& procedure, std::span<Wrench> out) {
  visit_at(procedure.time_state(), NodeJob::observe);
  read_wrenches(procedure, out);
}

void PostProcessor::find_velocities(const TimeState& time_state) {
  if (model_.is_dynamic()) {
    visit_at(time_state, NodeJob::find_velocity);
  } else {
    engine_.write(Field::scratch, {});
  }
}

void PostProcessor::read_velocities(const TimeState& time_state, std::span<Vector> out) {
  find_velocities(time_state);
  engine_.read(Field::scratch, out);
  for_each_held(model_, controls_, time_state,
                [&](const HeldComponent& held) { out[held.node][held.axis] = held.velocity; });
}

Reduction PostProcessor::visit_at(const TimeState& time_state, NodeJob job) {
  std::vector<double> factors;
  factors.reserve(time_state.factors.size());
  for (const Ramp& factor : time_state.factors) factors.push_back(factor.value);
  return engine_.visit_with_forces({.job = job, .lag = time_state.lag, .damping = model_.setup.analysis.damping},
                                   factors);
}

PostProcessor::Totals PostProcessor::observe(const TimeState& time_state) {
  const Reduction reduction = visit_at(time_state, NodeJob::observe);
  engine_.read_samples(samples_);
  Totals totals{.free_kinetic = model_.is_dynamic() ? reduction.kinetic_energy : 0,
                .strain = engine_.check_stability(CheckFor::elements, {.job = NodeJob::read_stability}).strain_energy,
                .work = time_state.work + reduction.work};
  for_each_held(model_, controls_, time_state, [&](const HeldComponent& held) {
    if (model_.part.counts(held.node))
      totals.held_kinetic += model_.inertias[held.node] * held.velocity * held.velocity / 2;
  });
  totals.held_kinetic = model_.part.sum(totals.held_kinetic);
  return totals;
}

std::vector<Reaction> PostProcessor::reactions(const TimeState& time_state) const {
  std::vector<Reaction> totals(model_.pivots.size());
  for_each_held(model_, controls_, time_state, [&](const HeldComponent& held) {
    if (!model_.part.counts(held.node)) return;
    const NodeSample<double>& sample = samples_[held.sample];
    Vector force{};
    force[held.axis] = array_of(sample.imbalance)[held.axis] +
                       model_.inertias[held.node] * (held.acceleration + model_.setup.analysis.damping * held.velocity);
    const Vec pivot =
        model_.pivots[held.support] + controls_.travel(held.support, time_state.factors[held.support].value).shift;
    const Vec arm = vec_of(model_.mesh.nodes[held.node]) + sample.displacement - pivot;
    Reaction& total = totals[held.support];
    total.force[held.axis] += force[held.axis];
    total.torque = array_of(vec_of(total.torque) + cross(arm, vec_of(force)));
  });
  model_.part.merge_each(std::span(totals), plus_force_and_torque<Reaction>);
  return totals;
}

std::vector<Vector> PostProcessor::probes() const {
  std::vector<Vector> displacements;
  for (const PlaceInTet& probe : model_.probes) {
    Vec sum{};
    for (int corner = 0; corner < 4; ++corner) {
      if (probe.weights[corner] == 0) continue;  // as all are, if another rank has the probe
      const auto sample = std::ranges::lower_bound(model_.watched, probe.nodes[corner]) - model_.watched.begin();
      sum = sum + probe.weights[corner] * samples_[sample].displacement;
    }
    displacements.push_back(array_of(sum));
  }
  model_.part.merge_each(std::span(displacements), plus);
  return displacements;
}

EnergyBalance PostProcessor::balance(const Totals& now) const {
  const Vec work = now.work - start_.work;
  const double strain_gain = now.strain - start_.strain;
  EnergyBalance found{.external_work = work.x + now.held_kinetic - start_.held_kinetic,
                      .damping_loss = work.y,
                      .viscous_work = model_.materials.history_terms > 0 ? work.z - strain_gain : 0};
  found.error = now.free_kinetic - start_.free_kinetic + strain_gain + found.damping_loss + found.viscous_work - work.x;
  return found;
}

}  // namespace tetfem::detail
