#pragma once

#include <memory>
#include <string>

#include "tetfem/mesh_file.hpp"
#include "tetfem/model.hpp"
#include "tetfem/options.hpp"

namespace tetfem::detail {

/// Runs a problem in real time, and serves a page that shows and steers it, from construction to destruction.
class LiveView {
 public:
  /// Port 0 takes any that is free. Throws as `Model::build` does, or `SystemError`.
  LiveView(const MeshFile& mesh_file, const Setup& setup, const Options& options, int port, const std::string& title,
           std::vector<std::string> warnings);
  LiveView(const LiveView&) = delete;
  LiveView& operator=(const LiveView&) = delete;
  ~LiveView();

  [[nodiscard]] std::string address() const;
  [[nodiscard]] int port() const;
  /// As it runs, with the tools of the mouse.
  [[nodiscard]] const Model& model() const;
  /// Those that it was given, the mesh's and the model's.
  [[nodiscard]] const std::vector<std::string>& warnings() const;
  [[nodiscard]] const std::string& device_name() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tetfem::detail
