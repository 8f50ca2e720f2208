#include "solver/measure.hpp"

#include "solver/supports.hpp"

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
void for_each_held(const ModelData& model, const Controls& controls, const Moment& moment, Visit visit) {
  for (int sample = 0; sample < count_of(model.watched); ++sample) {
    const int node = model.watched[sample];
    for (int axis = 0; axis < 3; ++axis) {
      const int support = model.holders[node].of_axis[axis] - 1;
      if (support < 0) continue;
      const NodeRates rates = controls.rates(support, moment.factors[support], node);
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

Meter::Meter(const ModelData& model, const Controls& controls, Engine& engine)
    : model_(model), controls_(controls), engine_(engine), samples_(model.watched.size()) {}

void Meter::zero(const Moment& moment) {
  if (model_.keeps_balance()) start_ = observe(moment);
}

Measurements Meter::measure(const Procedure& procedure) {
  const Moment moment = procedure.moment();
  const Totals now = observe(moment);
  Measurements found{reactions(moment), probes(), {now.free_kinetic + now.held_kinetic, now.strain}};
  found.tools.resize(model_.setup.tools.size());
  read_wrenches(procedure, found.tools);
  if (model_.keeps_balance()) found.energies.balance = balance(now);
  return found;
}

void Meter::read_wrenches(const Procedure& procedure, std::span<Wrench> out) {
  engine_.read_wrenches(out);
  model_.part.merge_each(out, plus_force_and_torque<Wrench>);
  for (int tool = 0; tool < count_of(out); ++tool) {
    out[tool].position = controls_.pose(tool, procedure.factor(model_.tool_channel(tool)).value).position;
  }
}

void Meter::find_wrenches(const Procedure& procedure, std::span<Wrench> out) {
  visit_at(procedure.moment(), NodeJob::observe);
  read_wrenches(procedure, out);
}

void Meter::find_velocities(const Moment& moment) {
  if (model_.is_dynamic()) {
    visit_at(moment, NodeJob::find_velocity);
  } else {
    engine_.write(Field::scratch, {});
  }
}

void Meter::read_velocities(const Moment& moment, std::span<Vector> out) {
  find_velocities(moment);
  engine_.read(Field::scratch, out);
  for_each_held(model_, controls_, moment,
                [&](const HeldComponent& held) { out[held.node][held.axis] = held.velocity; });
}

Tally Meter::visit_at(const Moment& moment, NodeJob job) {
  std::vector<double> factors;
  factors.reserve(moment.factors.size());
  for (const Ramp& factor : moment.factors) factors.push_back(factor.value);
  return engine_.visit_with_forces({.job = job, .lag = moment.lag, .damping = model_.setup.analysis.damping}, factors);
}

Meter::Totals Meter::observe(const Moment& moment) {
  const Tally tally = visit_at(moment, NodeJob::observe);
  engine_.read_samples(samples_);
  Totals totals{.free_kinetic = model_.is_dynamic() ? tally.kinetic_energy : 0,
                .strain = engine_.survey(SurveyFor::elements, {.job = NodeJob::read_survey}).strain_energy,
                .work = moment.work + tally.work};
  for_each_held(model_, controls_, moment, [&](const HeldComponent& held) {
    if (model_.part.counts(held.node))
      totals.held_kinetic += model_.inertias[held.node] * held.velocity * held.velocity / 2;
  });
  totals.held_kinetic = model_.part.sum(totals.held_kinetic);
  return totals;
}

std::vector<Reaction> Meter::reactions(const Moment& moment) const {
  std::vector<Reaction> totals(model_.pivots.size());
  for_each_held(model_, controls_, moment, [&](const HeldComponent& held) {
    if (!model_.part.counts(held.node)) return;
    const NodeSample<double>& sample = samples_[held.sample];
    Vector force{};
    force[held.axis] = array_of(sample.imbalance)[held.axis] +
                       model_.inertias[held.node] * (held.acceleration + model_.setup.analysis.damping * held.velocity);
    const Vec pivot =
        model_.pivots[held.support] + controls_.travel(held.support, moment.factors[held.support].value).shift;
    const Vec arm = vec_of(model_.mesh.nodes[held.node]) + sample.displacement - pivot;
    Reaction& total = totals[held.support];
    total.force[held.axis] += force[held.axis];
    total.torque = array_of(vec_of(total.torque) + cross(arm, vec_of(force)));
  });
  model_.part.merge_each(std::span(totals), plus_force_and_torque<Reaction>);
  return totals;
}

std::vector<Vector> Meter::probes() const {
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

EnergyBalance Meter::balance(const Totals& now) const {
  const Vec work = now.work - start_.work;
  const double strain_gain = now.strain - start_.strain;
  EnergyBalance found{.external_work = work.x + now.held_kinetic - start_.held_kinetic,
                      .damping_loss = work.y,
                      .viscous_work = model_.materials.history_terms > 0 ? work.z - strain_gain : 0};
  found.error = now.free_kinetic - start_.free_kinetic + strain_gain + found.damping_loss + found.viscous_work - work.x;
  return found;
}

}  // namespace tetfem::detail
