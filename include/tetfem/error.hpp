#pragma once

#include <stdexcept>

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

/// The GPU, the file system or a library failed. The message says what was being done.
class SystemError : public Error {
 public:
  using Error::Error;
};

}  // namespace tetfem
