#include "io/vtk_messages.hpp"

#include <sstream>

namespace tetfem::detail {
namespace {

std::mutex& outlet_mutex() {
  static std::mutex instance;
  return instance;
}

// Several threads may find damaged blocks of one array.
class LockedWindow : public vtkStringOutputWindow {
 public:
  static LockedWindow* New() {  // NOLINT(readability-identifier-naming): VTK's smart pointers call it
    auto* window = new LockedWindow;
    window->InitializeObjectBase();
    return window;
  }

  void DisplayText(const char* text) override {
    const std::scoped_lock lock(mutex_);
    vtkStringOutputWindow::DisplayText(text);
  }

 private:
  std::mutex mutex_;
};

}  // namespace

VtkMessages::VtkMessages()
    : turn_(outlet_mutex()),
      previous_window_(vtkOutputWindow::GetInstance()),
      previous_verbosity_(vtkLogger::GetCurrentVerbosityCutoff()),
      window_(vtkSmartPointer<LockedWindow>::New()) {
  vtkOutputWindow::SetInstance(window_);
  vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
}

VtkMessages::~VtkMessages() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only if VTK has just done the same
  if (previous_locale_ != std::setlocale(LC_ALL, nullptr))
    static_cast<void>(std::setlocale(LC_ALL, previous_locale_.c_str()));
  vtkLogger::SetStderrVerbosity(previous_verbosity_);
  vtkOutputWindow::SetInstance(previous_window_);
}

std::string VtkMessages::first() const {
  // "ERROR: In <source>, line <n>", then "<class> (<address>): <text>" or just the text.
  std::istringstream lines(window_->GetOutput());
  std::string place;
  std::string text;
  std::getline(lines, place);
  if (!std::getline(lines, text) || text.empty()) return place;
  const std::size_t object_end = text.find("): ");
  return text.starts_with("vtk") && object_end != std::string::npos ? text.substr(object_end + 3) : text;
}

}  // namespace tetfem::detail
