#include "kernels/materials/parameters.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "tetfem/error.hpp"

namespace tetfem::detail {

MaterialParameters::MaterialParameters(std::map<std::string, std::vector<double>> values, int fibre_families)
    : values_(std::move(values)), fibre_families_(fibre_families) {}

void MaterialParameters::require(bool holds, const std::string& key, const std::string& rule, double value) {
  if (!holds) throw SettingError(key, fmt::format("{}, not {}", rule, value));
}

const std::vector<double>& MaterialParameters::finite_values(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) throw SettingError(key, fmt::format("this material needs a value for {}", key));
  for (const double value : found->second) require(std::isfinite(value), key, key + " must be finite", value);
  return found->second;
}

double MaterialParameters::number(const std::string& key) const {
  const std::vector<double>& values = finite_values(key);
  if (values.size() != 1) {
    throw SettingError(key, fmt::format("{} must be one number, not a list of {}", key, values.size()));
  }
  return values.front();
}

double MaterialParameters::number_or(const std::string& key, double fallback) const {
  return values_.contains(key) ? number(key) : fallback;
}

double MaterialParameters::positive(const std::string& key) const {
  const double value = number(key);
  require(value > 0, key, key + " must be above 0", value);
  return value;
}

double MaterialParameters::not_negative(const std::string& key) const {
  const double value = number(key);
  require(value >= 0, key, key + " must be 0 or more", value);
  return value;
}

const std::vector<double>& MaterialParameters::list(const std::string& key, int longest) const {
  const std::vector<double>& values = finite_values(key);
  if (values.empty() || std::ssize(values) > longest) {
    throw SettingError(key, fmt::format("{} must list 1 to {} numbers, not {}", key, longest, values.size()));
  }
  return values;
}

ElasticModuli MaterialParameters::elastic_moduli() const {
  const double young = number("young");
  require(young > 0, "young", "Young's modulus must be above 0", young);
  const double poisson = number("poisson");
  require(poisson > -1 && poisson < 0.5, "poisson", "Poisson's ratio must lie above -1 and below 0.5", poisson);
  return {.shear = young / (2 * (1 + poisson)), .bulk = young / (3 * (1 - 2 * poisson))};
}

}  // namespace tetfem::detail
