#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "kernels/tensor.hpp"
#include "tetfem/error.hpp"
#include "tetfem/model.hpp"

namespace tetfem::detail {

/// Named lists of numbers. Checkpoints store them as they are, so a name and its meaning never change.
using Records = std::map<std::string, std::vector<double>>;

/// What a `State` holds.
struct StateData {
  Model model;
  Records records;
};

// A class lists its state once, in a function template that takes either of these two.

class RecordWriter {
 public:
  explicit RecordWriter(Records& records) : records_(records) {}

  void operator()(const std::string& name, const std::vector<double>& values) const { records_[name] = values; }
  void operator()(const std::string& name, std::span<double> values) const {
    records_[name].assign(values.begin(), values.end());
  }
  void operator()(const std::string& name, const Vec3<double>& v) const { records_[name] = {v.x, v.y, v.z}; }
  template <class Number>
  void operator()(const std::string& name, const Number& value) const {
    records_[name] = {static_cast<double>(value)};
  }
  void optional(const std::string& name, const auto& value) const { (*this)(name, value); }

 private:
  Records& records_;
};

/// Throws `InputError` for a record that is missing, or that does not fit.
class RecordReader {
 public:
  explicit RecordReader(const Records& records) : records_(records) {}

  [[nodiscard]] const std::vector<double>& list(const std::string& name, std::size_t size) const {
    const auto found = records_.find(name);
    require(found != records_.end() && found->second.size() == size, name);
    return found->second;
  }

  /// Empty if it is missing.
  [[nodiscard]] std::span<const double> optional_list(const std::string& name) const {
    const auto found = records_.find(name);
    return found == records_.end() ? std::span<const double>{} : found->second;
  }

  /// For a record that checkpoints of earlier releases lack.
  template <class Value>
  void optional(const std::string& name, Value& value) const {
    if (records_.contains(name)) (*this)(name, value);
  }

  /// The list must have its size already.
  void operator()(const std::string& name, std::vector<double>& values) const { values = list(name, values.size()); }
  void operator()(const std::string& name, std::span<double> values) const {
    std::ranges::copy(list(name, values.size()), values.begin());
  }
  void operator()(const std::string& name, Vec3<double>& v) const {
    const std::vector<double>& values = list(name, 3);
    v = {values[0], values[1], values[2]};
  }
  void operator()(const std::string& name, double& value) const { value = list(name, 1)[0]; }
  template <std::integral Number>
  void operator()(const std::string& name, Number& value) const {
    const double stored = list(name, 1)[0];
    require(stored >= -1 && stored < 9e15, name);
    value = static_cast<Number>(static_cast<std::int64_t>(stored));
  }

  static void require(bool holds, const std::string& name) {
    if (!holds) throw InputError("the state's \"" + name + "\" is missing or makes no sense");
  }

 private:
  const Records& records_;
};

}  // namespace tetfem::detail
