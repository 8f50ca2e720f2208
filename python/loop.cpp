#include <mutex>

#include "python/bindings.hpp"

namespace tetfem::python {
namespace {

// Posting and reading keep the GIL, which gives the library its one thread at a time.
class GuardedLoop {
 public:
  GuardedLoop(GuardedSimulation& guarded, double period, double snapshot_period, double stale_periods)
      : owner_(nb::find(guarded)),
        claim_(std::in_place, guarded, GuardedSimulation::User::loop),
        loop_(without_gil([&] {
          return RealTimeLoop(guarded.simulation, {period, snapshot_period, stale_periods});
        })) {}

  RealTimeLoop* operator->() { return &loop_; }

  void stop() {
    without_gil([&] {
      const std::scoped_lock lock(stopping_);
      loop_.stop();
    });
    claim_.reset();
  }

 private:
  nb::object owner_;  // of the simulation
  std::optional<GuardedSimulation::Claim> claim_;
  std::mutex stopping_;
  RealTimeLoop loop_;  // last, so that it stops first
};

}  // namespace

void bind_loop(nb::module_& module) {
  nb::class_<GuardedLoop>(module, "Loop")
      .def(nb::init<GuardedSimulation&, double, double, double>())
      .def("post_pose",
           [](GuardedLoop& loop, int tool, nb::handle pose) { return loop->post_pose(tool, from_python<Pose>(pose)); })
      .def("post_grasp", [](GuardedLoop& loop, int tool, double reach) { loop->post_grasp(tool, reach); })
      .def("post_release", [](GuardedLoop& loop, int tool) { loop->post_release(tool); })
      .def("post_load", [](GuardedLoop& loop, nb::handle key,
                           nb::handle value) { loop->post_load(text_from_python(key), from_numpy<double>(value)); })
      .def("latest_force", [](GuardedLoop& loop, int tool) { return to_python(loop->latest_force(tool)); })
      .def("latest_snapshot", [](GuardedLoop& loop) { return to_python(loop->latest_snapshot()); })
      .def("statistics", [](GuardedLoop& loop) { return to_python(loop->statistics()); })
      .def("fault", [](GuardedLoop& loop) { return to_python(loop->fault()); })
      .def("stop", &GuardedLoop::stop);
}

}  // namespace tetfem::python
