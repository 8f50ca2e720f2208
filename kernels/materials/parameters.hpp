#pragma once

#include <map>
#include <string>
#include <vector>

namespace tetfem::detail {

/// Pa.
struct ElasticModuli {
  double shear, bulk;
};

/// What the user gave for one material. Host only. A getter throws `SettingError`, with the parameter's name as the
/// setting, if the value is missing, is not finite or is not what the getter's name says.
class MaterialParameters {
 public:
  MaterialParameters() = default;
  MaterialParameters(std::map<std::string, std::vector<double>> values, int fibre_families);

  [[nodiscard]] double number(const std::string& key) const;
  [[nodiscard]] double number_or(const std::string& key, double fallback) const;
  [[nodiscard]] double positive(const std::string& key) const;
  [[nodiscard]] double not_negative(const std::string& key) const;
  /// From one to `longest` numbers.
  [[nodiscard]] const std::vector<double>& list(const std::string& key, int longest) const;
  /// From `young` and `poisson`.
  [[nodiscard]] ElasticModuli elastic_moduli() const;
  [[nodiscard]] const std::map<std::string, std::vector<double>>& values() const { return values_; }
  [[nodiscard]] int fibre_families() const { return fibre_families_; }

  /// Unless `holds`, throws "<rule>, not <value>" for `key`.
  static void require(bool holds, const std::string& key, const std::string& rule, double value);

 private:
  [[nodiscard]] const std::vector<double>& finite_values(const std::string& key) const;

  std::map<std::string, std::vector<double>> values_;
  int fibre_families_ = 0;
};

}  // namespace tetfem::detail
