#include "solver/batch/workspace.hpp"

#include <algorithm>
#include <bit>

#include "solver/common/assert.hpp"

namespace tetfem::detail {
namespace {

constexpr std::size_t cache_line = 128;

// No count or size in the views comes near an address, so a word that lies within an array points into it.
std::vector<std::uintptr_t> words_of(std::span<const std::byte> views) {
  std::vector<std::uintptr_t> words(views.size() / sizeof(std::uintptr_t));
  std::memcpy(words.data(), views.data(), views.size());
  return words;
}

}  // namespace

WorkspaceLayout::WorkspaceLayout(std::span<const std::byte> views, const ContactExecutor& executor,
                                 std::span<const void* const> of_materials, std::size_t first_unset) {
  const std::vector<std::uintptr_t> words = words_of(views);
  for (std::size_t index = 0; index < executor.placed_arrays.size(); ++index) {
    const auto [place, bytes, is_constant] = executor.placed_arrays[index];
    const auto start = std::bit_cast<std::uintptr_t>(place);
    if (is_constant && std::ranges::count(of_materials, place) == 0) continue;
    if (std::ranges::none_of(words, [&, size = bytes](std::uintptr_t word) { return word - start < size; })) continue;
    arrays_.push_back({start, bytes, bytes_});
    bytes_ += rounded_up(bytes, cache_line);
    if (index < first_unset) fresh_bytes_ = bytes_;
  }
}

const WorkspaceLayout::Array* WorkspaceLayout::array_at(std::uintptr_t address) const {
  const auto found = std::ranges::find_if(arrays_, [&](const Array& it) { return address - it.start < it.bytes; });
  return found != arrays_.end() ? &*found : nullptr;
}

std::size_t WorkspaceLayout::offset_of(const void* place) const {
  const auto address = std::bit_cast<std::uintptr_t>(place);
  const Array* const array = array_at(address);
  assert_that(array != nullptr, "an array of a scene's own is in the workspace");
  return array->offset + (address - array->start);
}

std::size_t WorkspaceLayout::bytes_from(const void* place) const {
  const Array* const array = array_at(std::bit_cast<std::uintptr_t>(place));
  return array == nullptr ? 0 : array->offset + array->bytes - offset_of(place);
}

std::vector<std::byte> WorkspaceLayout::fresh(ContactExecutor& executor) const {
  std::vector<std::byte> contents(fresh_bytes_);
  for (const auto& [start, bytes, offset] : arrays_) {
    if (offset < fresh_bytes_) executor.copy(&contents[offset], std::bit_cast<const void*>(start), bytes);
  }
  return contents;
}

std::vector<std::uint8_t> WorkspaceLayout::relocate(std::span<std::byte> views, const std::byte* start) const {
  std::vector<std::uintptr_t> words = words_of(views);
  std::vector<std::uint8_t> moves(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (array_at(words[i]) == nullptr) continue;
    moves[i] = 1;
    words[i] = std::bit_cast<std::uintptr_t>(start + offset_of(std::bit_cast<const void*>(words[i])));
  }
  std::memcpy(views.data(), words.data(), views.size());
  return moves;
}

}  // namespace tetfem::detail
