#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace tetfem {

/// Base of everything the library throws, apart from `std::bad_alloc`.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mesh, setting or argument is wrong. The message names it.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A part of a `Setup` is wrong.
class SettingError : public InputError {
 public:
  SettingError(std::string setting, const std::string& message) : InputError(message), setting_(std::move(setting)) {}

  /// As a scene file would reach it, such as `material[1].poisson`, `support[0]` or `analysis.time_step`.
  [[nodiscard]] const std::string& setting() const { return setting_; }

 private:
  std::string setting_;
};

/// The GPU, the file system or a library failed. The message says what was being done.
class SystemError : public Error {
 public:
  using Error::Error;
};

}  // namespace tetfem
