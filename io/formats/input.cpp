#include "io/formats/input.hpp"

#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr std::size_t free_items = 1 << 24;
constexpr std::size_t items_per_byte = 64;
constexpr std::size_t max_files = 10'000;

}  // namespace

Input::Input(std::filesystem::path path, Loader loader) : path_(std::move(path)), loader_(std::move(loader)) {}

Scanner Input::open() {
  const std::optional<Scanner> scanner = open(path_);
  if (!scanner) throw InputError("cannot be opened: there is no such file");
  if (scanner->trimmed().empty()) throw InputError("the file is empty");
  return *scanner;
}

std::optional<Scanner> Input::open(const std::filesystem::path& path) {
  const std::optional<std::string_view> bytes = bytes_of(path);
  if (!bytes) return std::nullopt;
  return Scanner(*bytes, path == path_ ? std::string_view() : files_.find(path.string())->first);
}

std::optional<std::string_view> Input::bytes_of(const std::filesystem::path& path) {
  auto file = files_.find(path.string());
  if (file == files_.end()) {
    if (files_.size() == max_files) throw InputError(fmt::format("it includes more than {} files", max_files));
    std::optional<std::string> bytes = loader_(path);
    if (!bytes) return std::nullopt;
    bytes_ += bytes->size();
    file = files_.emplace(path.string(), std::move(*bytes)).first;
  }
  return file->second;
}

void Input::spend(std::size_t items, const Scanner& place) {
  const std::size_t limit = free_items + items_per_byte * bytes_;
  if (items > limit - spent_) {
    place.fail("its instances, includes, sets or arrays expand to over {} items, the limit for {} bytes of input",
               limit, bytes_);
  }
  spent_ += items;
}

}  // namespace tetfem::detail
