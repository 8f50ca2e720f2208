#include "io/formats/vtk_xml_document.hpp"

#include <vtkBase64Utilities.h>
#include <vtkByteSwap.h>
#include <vtkDoubleArray.h>
#include <vtkLZ4DataCompressor.h>
#include <vtkLZMADataCompressor.h>
#include <vtkXMLDataParser.h>
#include <vtkZLibDataCompressor.h>

#include <span>

#include "mesh/parallel.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

// No compressor that VTK has packs tighter: zlib reaches 1,032 to 1, and LZMA about 7,000.
constexpr std::uint64_t max_compression = 8192;
constexpr const char* damage =
    "the file is cut short or damaged, or its header_type, byte_order or compressor is wrong";

constexpr std::pair<std::string_view, int> xml_value_types[] = {
    {"Float32", VTK_FLOAT},    {"Float64", VTK_DOUBLE},     {"Int8", VTK_TYPE_INT8},   {"UInt8", VTK_TYPE_UINT8},
    {"Int16", VTK_TYPE_INT16}, {"UInt16", VTK_TYPE_UINT16}, {"Int32", VTK_TYPE_INT32}, {"UInt32", VTK_TYPE_UINT32},
    {"Int64", VTK_TYPE_INT64}, {"UInt64", VTK_TYPE_UINT64},
};

// The bytes of one array, out of raw or base64 data that may run on beyond it.
class StoredBytes {
 public:
  StoredBytes(std::string_view source, bool raw, const Scanner& place) : source_(source), raw_(raw), place_(place) {}

  std::string_view take(std::uint64_t size) {
    const std::size_t spare = bytes_.size() - taken_;
    if (size > source_.size() + spare) fail();
    if (raw_) {
      bytes_ += source_.substr(0, size);
      source_.remove_prefix(size);
    } else {
      decode_up_to(taken_ + size);
    }
    taken_ += size;
    return std::string_view(bytes_).substr(taken_ - size, size);
  }

  [[noreturn]] void fail() const { place_.fail("the array does not hold what its header says; {}", damage); }
  std::size_t size() const { return taken_; }

 private:
  // VTK's decoder stops at padding, which may follow the header, and at white space.
  void decode_up_to(std::size_t size) {
    std::size_t filled = bytes_.size();
    bytes_.resize(size + 2);
    while (filled < size) {
      while (!source_.empty() && source_.front() <= ' ') source_.remove_prefix(1);
      const std::size_t groups = std::min((size - filled + 2) / 3, source_.size() / 4);
      const std::size_t count =
          vtkBase64Utilities::DecodeSafely(reinterpret_cast<const unsigned char*>(source_.data()), 4 * groups,
                                           reinterpret_cast<unsigned char*>(&bytes_[filled]), 3 * groups);
      if (count == 0) fail();
      filled += count;
      source_.remove_prefix((count + 2) / 3 * 4);
    }
    bytes_.resize(filled);
  }

  std::string_view source_;
  bool raw_;
  const Scanner& place_;
  std::string bytes_;
  std::size_t taken_ = 0;
};

VtkArray read_text(Scanner text, bool integer) {
  const VtkPlace place{text, VtkPlace::Form::text};
  const auto values = vtkSmartPointer<vtkDoubleArray>::New();
  while (!text.at_end()) {
    values->InsertNextValue(integer ? static_cast<double>(text.integer("a whole number")) : text.real("a number"));
  }
  return {values, place};
}

}  // namespace

class VtkXmlDocument::Parser : public vtkXMLDataParser {
 public:
  static Parser* New() {  // NOLINT(readability-identifier-naming): VTK's smart pointers call it
    auto* parser = new Parser;
    parser->InitializeObjectBase();
    return parser;
  }

  bool parse(std::string_view xml, std::string_view ending) {
    constexpr std::size_t chunk = 1 << 20;
    SetIgnoreCharacterData(1);
    InitializeParser();
    bool fine = true;
    for (std::size_t at = 0; fine && at < xml.size(); at += chunk) {
      fine = ParseChunk(xml.data() + at, std::min(chunk, xml.size() - at)) != 0;
    }
    if (fine && !ending.empty()) fine = ParseChunk(ending.data(), ending.size()) != 0;
    return CleanupParser() != 0 && fine && GetRootElement() != nullptr && CheckPrimaryAttributes() != 0;
  }

  // A stretch of an array that is packed by itself.
  struct Block {
    std::uint64_t packed_start, packed_size, start, size;
  };

  // Takes the array's header out of `stored`. The last block is empty, and starts where the others end.
  std::vector<Block> read_header(StoredBytes& stored, std::size_t value_bytes) {
    std::vector<Block> blocks(1);
    const auto add = [&](std::uint64_t packed_size, std::uint64_t size) {
      const Block last = blocks.back() = {blocks.back().packed_start, packed_size, blocks.back().start, size};
      blocks.push_back({last.packed_start + packed_size, 0, last.start + size, 0});
    };
    const std::uint64_t count = header_word(stored);
    if (GetCompressor() == nullptr) {
      add(count, count);
      return blocks;
    }
    const std::uint64_t full_block = header_word(stored);
    const std::uint64_t last_block = header_word(stored);
    if (count > 0 && (full_block == 0 || last_block > full_block)) stored.fail();
    if (count > 1 && full_block % value_bytes != 0) stored.fail();
    for (std::uint64_t block = 0; block < count; ++block) {
      const std::uint64_t size = block + 1 == count && last_block != 0 ? last_block : full_block;
      const std::uint64_t packed_size = header_word(stored);
      if (packed_size > INT32_MAX || size > INT32_MAX || size > packed_size * max_compression) stored.fail();
      add(packed_size, size);
    }
    return blocks;
  }

  // VTK's own reader would take the blocks one by one.
  bool unpack(std::string_view packed, std::span<const Block> blocks, vtkDataArray& values) {
    const auto* const from = reinterpret_cast<const unsigned char*>(packed.data());
    auto* const to = static_cast<unsigned char*>(values.GetVoidPointer(0));
    vtkDataCompressor* const compressor = GetCompressor();
    std::atomic<bool> is_whole = true;
    parallel_for(std::ssize(blocks) - 1, 4, [&](int index) {
      const auto& [packed_start, packed_size, start, size] = blocks[index];
      if (compressor == nullptr) {
        std::copy_n(from, size, to);
      } else if (is_whole && compressor->Uncompress(from + packed_start, packed_size, to + start, size) != size) {
        is_whole = false;
      }
    });
    if ((ByteOrder == BigEndian) != (std::endian::native == std::endian::big))
      vtkByteSwap::SwapVoidRange(to, values.GetNumberOfValues(), values.GetDataTypeSize());
    return is_whole;
  }

 private:
  // VTK frees its tree by recursion, and looks through all attributes to add one. No VTK file comes near these limits.
  static constexpr int max_depth = 32;
  static constexpr std::size_t max_attributes = 256;

  // Passes over the search for appended data, which never gets here.
  int ParseBuffer(const char* buffer, unsigned int count) override {
    return vtkXMLParser::ParseBuffer(buffer, count);  // NOLINT(bugprone-parent-virtual-call)
  }

  void StartElement(const char* name, const char** attributes) override {
    if (++depth_ > max_depth) return;
    std::vector<const char*> kept;
    while (kept.size() < 2 * max_attributes && *attributes != nullptr) kept.push_back(*attributes++);
    kept.push_back(nullptr);
    vtkXMLDataParser::StartElement(name, kept.data());
  }

  void EndElement(const char* name) override {
    if (depth_-- <= max_depth) vtkXMLDataParser::EndElement(name);
  }

  std::uint64_t header_word(StoredBytes& stored) const {
    const std::endian order = ByteOrder == BigEndian ? std::endian::big : std::endian::little;
    if (HeaderType == 64) return from_bytes<std::uint64_t>(stored.take(8).data(), order);
    return from_bytes<std::uint32_t>(stored.take(4).data(), order);
  }

  std::int64_t depth_ = 0;
};

std::string_view attribute_of(vtkXMLDataElement& element, const char* name) {
  const char* value = element.GetAttribute(name);
  return value != nullptr ? value : "";
}

VtkXmlDocument::VtkXmlDocument(Input& input)
    : input_(input),
      file_(input.open()),
      parser_(vtkSmartPointer<Parser>::New()),
      unclaimed_bytes_(file_.rest().size()) {
  parse();
  choose_compressor();
}

VtkXmlDocument::~VtkXmlDocument() = default;

vtkXMLDataElement& VtkXmlDocument::root() const { return *parser_->GetRootElement(); }

void VtkXmlDocument::parse() {
  // Appended data is not XML.
  const std::string_view text = file_.rest();
  const std::size_t xml_size = std::min(text.find("<AppendedData"), text.size());
  Scanner tail = file_;
  const std::string_view xml = tail.take(xml_size, {}).rest();
  if (xml.find("<!ENTITY") != xml.npos) throw InputError("it declares XML entities, which VTK files do not have");
  if (!parser_->parse(xml, tail.rest().empty() ? "" : "</VTKFile>")) {
    throw InputError("VTK cannot read it; it is cut short or malformed: " + messages_.first());
  }
  if (tail.rest().empty()) return;

  const std::size_t start = tail.rest().find('_');
  const std::size_t end = tail.rest().rfind("</AppendedData>");
  if (end == text.npos || start > end) {
    tail.take(0, {}).fail("the appended data lacks its leading _ or its end tag; the file may be cut short");
  }
  appended_is_raw_ = tail.rest().substr(0, start).find("raw") != text.npos;
  appended_ = tail.rest().substr(start + 1, end - start - 1);
}

void VtkXmlDocument::choose_compressor() {
  const std::string_view name = attribute_of(root(), "compressor");
  if (name == "vtkZLibDataCompressor") {
    parser_->SetCompressor(vtkNew<vtkZLibDataCompressor>());
  } else if (name == "vtkLZ4DataCompressor") {
    parser_->SetCompressor(vtkNew<vtkLZ4DataCompressor>());
  } else if (name == "vtkLZMADataCompressor") {
    parser_->SetCompressor(vtkNew<vtkLZMADataCompressor>());
  } else if (!name.empty()) {
    place_of(root()).fail("compressor {} is unknown", excerpt(name));
  }
}

Scanner VtkXmlDocument::place_of(vtkXMLDataElement& element) const {
  Scanner place = file_;
  place.take(element.GetXMLByteIndex(), "an element");
  place.take(0, {});
  return place;
}

Scanner VtkXmlDocument::content_of(vtkXMLDataElement& element) const {
  Scanner in = place_of(element);
  const std::string_view text = in.rest();
  std::size_t at = text.find_first_of("\"'>");
  while (at < text.size() && text[at] != '>') {
    at = text.find_first_of("\"'>", std::min(text.find(text[at], at + 1), text.size()) + 1);
  }
  in.take(std::min(at, text.size()) + 1, "the end of a tag");
  return in.take(in.rest().find('<'), "an end tag");
}

std::int64_t VtkXmlDocument::number(vtkXMLDataElement& element, const char* attribute,
                                    std::optional<std::int64_t> otherwise) const {
  const std::string_view text = attribute_of(element, attribute);
  if (text.empty() && otherwise) return *otherwise;
  long long value = 0;
  if (text.find_first_not_of("0123456789 ") != text.npos || element.GetScalarAttribute(attribute, value) == 0) {
    place_of(element).fail("{} must be a whole number from 0 up, but is {}", attribute, excerpt(text));
  }
  return value;
}

VtkArray VtkXmlDocument::decode(vtkXMLDataElement& element, int type) {
  const Scanner place = place_of(element);
  const std::string_view format = attribute_of(element, "format");
  const bool is_appended = format == "appended";
  if (!is_appended && format != "binary") place.fail("format {} is not ascii, binary or appended", excerpt(format));
  const std::size_t offset = is_appended ? number(element, "offset") : 0;
  if (offset > appended_.size()) place.fail("offset {} is beyond the appended data; the file may be cut short", offset);
  StoredBytes stored(is_appended ? appended_.substr(offset) : content_of(element).rest(),
                     is_appended && appended_is_raw_, place);

  const auto values = vtkSmartPointer<vtkDataArray>::Take(vtkDataArray::CreateDataArray(type));
  const std::size_t value_bytes = values->GetDataTypeSize();
  const std::vector<Parser::Block> blocks = parser_->read_header(stored, value_bytes);
  const std::string_view packed = stored.take(blocks.back().packed_start);
  const std::uint64_t size = blocks.back().start;
  if (size % value_bytes != 0) stored.fail();
  if (stored.size() > unclaimed_bytes_) place.fail("the arrays overlap; their offsets are wrong");
  unclaimed_bytes_ -= stored.size();
  input_.credit(size);
  if (!values->SetNumberOfValues(static_cast<vtkIdType>(size / value_bytes))) throw std::bad_alloc();
  if (!parser_->unpack(packed, blocks, *values)) place.fail("VTK cannot unpack the array; {}", damage);
  return {values, {place}};
}

std::optional<VtkArray> VtkXmlDocument::array(vtkXMLDataElement& element) {
  const std::string_view type_name = attribute_of(element, "type");
  const auto* type = std::ranges::find(xml_value_types, type_name, [](const auto& entry) { return entry.first; });
  if (type == std::end(xml_value_types)) return std::nullopt;
  const bool integer = type->second != VTK_FLOAT && type->second != VTK_DOUBLE;
  const bool is_text = attribute_of(element, "format") == "ascii";
  VtkArray array = is_text ? read_text(content_of(element), integer) : decode(element, type->second);
  array.name = attribute_of(element, "Name");
  array.integer = integer;

  const std::int64_t components = number(element, "NumberOfComponents", 1);
  const vtkIdType count = array.data->GetNumberOfValues();
  if (components < 1 || components > INT32_MAX || count % components != 0) {
    place_of(element).fail("the array's {} values do not make tuples of {}", count, components);
  }
  array.data->SetNumberOfComponents(static_cast<int>(components));
  return array;
}

}  // namespace tetfem::detail
