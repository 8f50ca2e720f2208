#pragma once

namespace tetfem::detail {

/// What crosses the partition interface for each node. Loads are those that the surface stages have just found.
enum class Traffic { numbers, vectors, vectors_and_loads };

/// Where one rank's part of a mesh meets the others'. In each pass it turns the partial sums of the nodes there into
/// the totals of all ranks. On the CPU every thread of the team calls `send` and `receive`.
class PartitionInterface {
 public:
  /// Once the outer colours have been started.
  virtual void send(Traffic traffic) = 0;
  /// Between inner units, to keep messages moving.
  virtual void poll() = 0;
  /// Before the shared nodes are finished.
  virtual void receive(Traffic traffic) = 0;

 protected:
  ~PartitionInterface() = default;
};

}  // namespace tetfem::detail
