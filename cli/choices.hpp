#pragma once

#include <CLI/CLI.hpp>

#include "solver/common/names.hpp"

namespace tetfem::cli {

/// An option that stores one of an enumeration's values in `target`. The help shows `usual` as the default.
template <class Target, class Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Target& target, const std::string& help, Enum usual) {
  std::vector<std::string> words;
  for (const auto& entry : detail::names_of(usual)) words.push_back(entry.first);
  const auto store = [&target](const std::string& word) {
    for (const auto& [name, meaning] : detail::names_of(Enum{})) {
      if (name == word) target = meaning;
    }
  };
  return app.add_option_function<std::string>(flag, store, help)
      ->check(CLI::IsMember(words))
      ->default_str(detail::name_of(usual));
}

template <class Enum>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Enum& value, const std::string& help) {
  return add_choice(app, flag, value, help, value);
}

}  // namespace tetfem::cli
