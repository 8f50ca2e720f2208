#pragma once

#include <CLI/CLI.hpp>

#include "solver/names.hpp"

namespace tetfem::cli {

/// An option that takes one of an enumeration's names.
template <class Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Enum& value, const std::string& help) {
  std::vector<std::string> words;
  for (const auto& entry : detail::names_of(value)) words.push_back(entry.first);
  const auto store = [&value](const std::string& word) {
    for (const auto& [name, meaning] : detail::names_of(value)) {
      if (name == word) value = meaning;
    }
  };
  return app.add_option_function<std::string>(flag, store, help)
      ->check(CLI::IsMember(words))
      ->default_str(detail::name_of(value));
}

}  // namespace tetfem::cli
