#pragma once

#include <vtkLogger.h>
#include <vtkNew.h>
#include <vtkSmartPointer.h>
#include <vtkStringOutputWindow.h>

#include <clocale>
#include <mutex>
#include <string>

namespace tetfem::detail {

/// VTK reports most faults only by printing. For a scope, this takes its messages instead. The outlet belongs to the
/// process, so scopes run one at a time.
class VtkMessages {
 public:
  VtkMessages();
  VtkMessages(const VtkMessages&) = delete;
  VtkMessages& operator=(const VtkMessages&) = delete;
  ~VtkMessages();

  /// The first message, without VTK's source locations. Empty if there was none.
  [[nodiscard]] std::string first() const;

 private:
  std::scoped_lock<std::mutex> turn_;
  vtkSmartPointer<vtkOutputWindow> previous_window_;
  vtkLogger::Verbosity previous_verbosity_;
  // VTK's legacy reader leaves the C locale at "C", whatever the application had set.
  std::string previous_locale_ = std::setlocale(LC_ALL, nullptr);  // NOLINT(concurrency-mt-unsafe)
  vtkSmartPointer<vtkStringOutputWindow> window_;
};

}  // namespace tetfem::detail
