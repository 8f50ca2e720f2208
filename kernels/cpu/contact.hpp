#pragma once

#include <vector>

#include "kernels/contact/transfer.hpp"
#include "kernels/halo.hpp"

namespace tetfem::detail {

/// Adds up contact's sums over the ranks.
class ContactExchange {
 public:
  /// For each neighbour, the nodes of contact that it has too, in the order that both know.
  ContactExchange(Communicator& communicator, std::vector<int> neighbours,
                  std::vector<std::vector<std::int32_t>> shared);

  /// The tools' totals and the vote become those of all ranks, and `remote_sums` get the neighbours' sums.
  void sum(const ContactData& data, int side, Vote& vote);

 private:
  struct Message {
    ExactVector force;
    ExactSum share;
  };

  Communicator& communicator_;
  std::vector<std::int32_t> nodes_;  // of all neighbours, one after the other
  std::vector<Message> out_, in_;
  std::vector<Swap> swaps_;
  std::vector<double> numbers_;
};

/// Runs contact's program. Every thread of a team must make this call. `exchange` is null for a whole mesh.
void run_contact_on_team(const ContactData& data, const ContactCall& call, ContactExchange* exchange);

/// The same on the calling thread alone.
void run_contact_alone(const ContactData& data, const ContactCall& call, ContactExchange* exchange);

}  // namespace tetfem::detail
