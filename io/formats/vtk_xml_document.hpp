#pragma once

#include <vtkXMLDataElement.h>

#include "io/formats/vtk_pieces.hpp"
#include "io/vtk_messages.hpp"

namespace tetfem::detail {

/// The elements and arrays of a VTK XML file. VTK's parser builds the tree and decodes the arrays, each only once its
/// sizes have been checked. VTK's grid reader is not used, since it allocates by unchecked counts and offsets.
class VtkXmlDocument {
 public:
  explicit VtkXmlDocument(Input& input);
  ~VtkXmlDocument();

  [[nodiscard]] vtkXMLDataElement& root() const;
  [[nodiscard]] Scanner place_of(vtkXMLDataElement& element) const;

  /// An attribute that must be a whole number from 0 up, unless it is absent and has a default.
  [[nodiscard]] std::int64_t number(vtkXMLDataElement& element, const char* attribute,
                                    std::optional<std::int64_t> otherwise = {}) const;

  /// All the values that a `DataArray` holds, or nothing if they are not numbers.
  [[nodiscard]] std::optional<VtkArray> array(vtkXMLDataElement& element);

 private:
  class Parser;

  void parse();
  void choose_compressor();
  [[nodiscard]] Scanner content_of(vtkXMLDataElement& element) const;
  [[nodiscard]] VtkArray decode(vtkXMLDataElement& element, int type);

  Input& input_;
  Scanner file_;
  VtkMessages messages_;
  vtkSmartPointer<Parser> parser_;
  std::string_view appended_;
  bool appended_is_raw_ = false;
  std::size_t unclaimed_bytes_;  ///< Keeps many arrays from decoding the same data.
};

/// Empty if it is absent.
[[nodiscard]] std::string_view attribute_of(vtkXMLDataElement& element, const char* name);

}  // namespace tetfem::detail
