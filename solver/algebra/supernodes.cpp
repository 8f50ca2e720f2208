#include "solver/algebra/supernodes.hpp"

#include <utility>

namespace tetfem::detail {
namespace {

using Indices = std::vector<std::int32_t>;

Indices inverse_of(std::span<const std::int32_t> order) {
  Indices place(order.size());
  for (int i = 0; i < count_of(order); ++i) place[order[i]] = i;
  return place;
}

// By places in the order. A root's parent is the count of vertices.
Indices elimination_tree(const Csr& graph, std::span<const std::int32_t> order) {
  const int count = graph.rows();
  const Indices place = inverse_of(order);
  Indices parent(count, count);
  Indices ancestor(count, count);
  for (int i = 0; i < count; ++i) {
    for (const int neighbour : graph[order[i]]) {
      for (int at = place[neighbour]; at < i;) {
        if (ancestor[at] == count) parent[at] = i;
        at = std::exchange(ancestor[at], i);
      }
    }
  }
  return parent;
}

// It has the same fill, and each subtree is consecutive in it.
Indices postordered(const Csr& graph, std::span<const std::int32_t> order) {
  const int count = graph.rows();
  const Csr children = group_by_key(elimination_tree(graph, order), count + 1);
  Indices backwards;
  for (Indices stack{count}; !stack.empty();) {
    const int top = stack.back();
    stack.pop_back();
    if (top < count) backwards.push_back(order[top]);
    stack.insert(stack.end(), children[top].begin(), children[top].end());
  }
  return {backwards.rbegin(), backwards.rend()};
}

class SupernodeFinder {
 public:
  SupernodeFinder(const Csr& graph, std::span<const std::int32_t> sizes, std::span<const std::int32_t> order)
      : graph_(graph), order_(postordered(graph, order)), place_(inverse_of(order_)), starts_(order_.size() + 1) {
    for (int i = 0; i < count_of(order_); ++i) starts_[i + 1] = starts_[i] + sizes[order_[i]];
    for (const int place : place_) found_.first_unknown.push_back(starts_[place]);
  }

  // A vertex joins the supernode of its child before it, unless that would store too many zeros.
  Supernodes find() && {
    const int count = count_of(order_);
    const Indices parent = elimination_tree(graph_, order_);
    const Csr children = group_by_key(parent, count + 1);
    std::vector<Indices> below(count);  // the later vertices in each column, until its parent has read them
    int first = 0;
    double zeros = 0;
    for (int i = 0; i < count; ++i) {
      below[i] = merged_rows(i, children[i], below);
      if (i > first) {
        const int width = starts_[i] - starts_[first];
        const int height = starts_[i + 1] - starts_[i] + unknowns_of(below[i]);
        zeros += static_cast<double>(width) * (height - unknowns_of(below[i - 1]));
        if (parent[i - 1] != i || starts_[i + 1] - starts_[first] > Supernodes::most_width ||
            zeros > (width < 24 ? 0.4 : 0.1) * width * height) {
          close(std::exchange(first, i), i, below[i - 1]);
          zeros = 0;
        }
      }
      for (const int child : children[i]) below[child] = Indices();
    }
    close(first, count, {});
    link();
    return std::move(found_);
  }

 private:
  Indices merged_rows(int i, std::span<const std::int32_t> children, const std::vector<Indices>& below) {
    Indices rows;
    const auto add = [&](int row) {
      if (row > i && std::exchange(seen_by_[row], i) != i) rows.push_back(row);
    };
    for (const int child : children) std::ranges::for_each(below[child], add);
    for (const int neighbour : graph_[order_[i]]) add(place_[neighbour]);
    return rows;
  }

  [[nodiscard]] int unknowns_of(const Indices& places) const {
    int sum = 0;
    for (const int place : places) sum += starts_[place + 1] - starts_[place];
    return sum;
  }

  void close(int first, int end, Indices below) {
    const int width = starts_[end] - starts_[first];
    found_.of_unknown.resize(starts_[end], count_of(found_.list));
    found_.list.push_back({starts_[first], width, found_.entries});
    for (int place = first; place < end; ++place) below.push_back(place);
    std::ranges::sort(below);
    for (const int place : below) {
      for (int row = starts_[place]; row < starts_[place + 1]; ++row) found_.rows.items.push_back(row);
    }
    found_.rows.close_row();
    const std::size_t height = found_.rows[found_.rows.rows() - 1].size();
    found_.entries += height * width;
    found_.products += 0.5 * width * static_cast<double>(height * height);
  }

  void link() {
    found_.updates.resize(found_.list.size());
    Indices level(found_.list.size());
    for (int source = 0; source < count_of(found_.list); ++source) {
      const std::span rows = found_.rows[source];
      for (int first = found_.list[source].width, end = first; first < count_of(rows); first = end) {
        const int target = found_.of_unknown[rows[first]];
        while (end < count_of(rows) && found_.of_unknown[rows[end]] == target) ++end;
        found_.updates[target].push_back({source, first, end});
        level[target] = std::max(level[target], level[source] + 1);
      }
    }
    found_.levels = group_by_key(level, std::ranges::max(level) + 1);
  }

  const Csr& graph_;
  Indices order_, place_;
  Indices starts_;  // per place, its first unknown
  Indices seen_by_ = Indices(order_.size(), -1);
  Supernodes found_;
};

}  // namespace

Supernodes find_supernodes(const Csr& graph, std::span<const std::int32_t> sizes, std::span<const std::int32_t> order) {
  return SupernodeFinder(graph, sizes, order).find();
}

}  // namespace tetfem::detail
