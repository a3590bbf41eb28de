#include "files/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "delta/value_text.h"
#include "files/messages.h"
#include "scalar/binary_form.h"
#include "scalar/characters.h"

namespace tarn::files {
namespace {

namespace errors = messages::files;

struct Setting {
  const std::string& name;
  const std::string& text;

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw Error(errors::bad_option, ascii_upper(name), scalar::excerpt(text), wanted);
  }

  /// The position of the value among these.
  size_t one_of(std::initializer_list<std::string_view> choices) const {
    const auto* found = std::ranges::find_if(choices, [&](auto choice) { return equals_ignoring_case(choice, text); });
    if (found != choices.end()) return found - choices.begin();
    std::string all;
    for (const std::string_view choice : choices) all.append(all.empty() ? "one of " : ", ").append(choice);
    refuse(all);
  }

  bool flag() const { return one_of({"TRUE", "FALSE", "ON", "OFF"}) % 2 == 0; }

  int64_t number(int64_t least) const {
    const std::optional<int64_t> value = delta::parse_number<int64_t>(text);
    if (!value || *value < least) refuse(fmt::format("a whole number of at least {}", least));
    return *value;
  }

  /// Written as they are, with `\t`, `\r` and `\n`, or in hexadecimal.
  std::string characters() const {
    if (ascii_lower(text).starts_with("0x")) {
      std::string digits = ascii_lower(text);
      for (size_t at = 0; (at = digits.find("0x", at)) != std::string::npos;) digits.erase(at, 2);
      const auto bytes = scalar::from_hex(digits);
      if (!bytes.ok() || !is_utf8(bytes.value)) refuse("characters, or their UTF-8 in hexadecimal");
      return bytes.value;
    }
    std::string result;
    for (size_t at = 0; at < text.size(); ++at) {
      const bool may_escape = text[at] == '\\' && at + 1 < text.size();
      const size_t escape = may_escape ? std::string_view("trn\\").find(text[at + 1]) : std::string_view::npos;
      result += escape == std::string_view::npos ? text[at] : "\t\r\n\\"[escape];
      if (escape != std::string_view::npos) ++at;
    }
    return result;
  }

  std::string terminator() const {
    constexpr size_t longest = 64;
    std::string result = characters();
    if (result.empty() || result.size() > longest) refuse(fmt::format("from 1 to {} bytes long", longest));
    return result;
  }

  std::optional<char> character() const {
    const std::string result = characters();
    if (result.size() > 1 || result == "\n" || result == "\r") refuse("one ASCII character, and no line break");
    return result.empty() ? std::nullopt : std::optional(result[0]);
  }
};

void format(Options& options, const Setting& setting) {
  options.format = static_cast<Format>(setting.one_of({"CSV", "PARQUET", "JSONL", "DELTA"}));
}

void format_type(Options& options, const Setting& setting) {
  options.format =
      std::array{Format::Csv, Format::Parquet, Format::Delta}.at(setting.one_of({"DELIMITEDTEXT", "PARQUET", "DELTA"}));
}

// A Parquet file says itself how it is compressed.
void compression(Options& options, const Setting& setting) {
  options.gzip = setting.one_of({"GZIP", "org.apache.hadoop.io.compress.GzipCodec", "Snappy",
                                 "org.apache.hadoop.io.compress.SnappyCodec", "NONE"}) < 2;
}

void encoding(Options& options, const Setting& setting) {
  options.encoding = setting.one_of({"UTF8", "UTF16", "UTF-8", "UTF-16"}) % 2 == 0 ? "" : "UTF-16";
}

void code_page(Options& options, const Setting& setting) {
  constexpr int before_iso_8859 = 28590;
  const std::string word = ascii_lower(setting.text);
  const int page = word == "acp"   ? 1252
                   : word == "oem" ? 437
                   : word == "raw" ? 65001
                                   : delta::parse_number<int>(word).value_or(0);
  if (page <= 0) setting.refuse("ACP, OEM, RAW or a number such as 1252");
  // SQL Server ignores the code page of a file of wide characters.
  if (options.encoding == "UTF-16" || page == 65001) return;
  const bool is_iso = page > before_iso_8859 && page <= before_iso_8859 + 16;
  options.encoding = page == 1200 ? "UTF-16"
                     : is_iso     ? fmt::format("ISO-8859-{}", page - before_iso_8859)
                                  : fmt::format("CP{}", page);
}

void data_file_type(Options& options, const Setting& setting) {
  if (setting.one_of({"char", "widechar"}) == 1) options.encoding = "UTF-16";
}

void field_terminator(Options& options, const Setting& setting) {
  options.field_terminator = setting.terminator();
  if (options.field_terminator->find_first_of("\r\n") != std::string::npos) setting.refuse("without line breaks");
}

void row_terminator(Options& options, const Setting& setting) {
  const std::string text = setting.terminator();
  options.row_terminator = text == "\n" || text == "\r" || text == "\r\n" ? "" : text;
}

void date_format(Options& options, const Setting& setting) {
  setting.one_of({"mdy", "dmy", "ymd", "ydm", "myd", "dym"});
  options.date_format = ascii_lower(setting.text);
}

template <auto Member, auto Part>
void credential(Options& options, const Setting& setting) {
  std::optional<storage::Credential>& whole = options.*Member;
  if (!whole) whole.emplace();
  *whole.*Part = setting.text;
}

template <auto Member>
void flag(Options& options, const Setting& setting) {
  options.*Member = setting.flag();
}

template <auto Member, int Least>
void number(Options& options, const Setting& setting) {
  options.*Member = setting.number(Least);
}

template <auto Member>
void character(Options& options, const Setting& setting) {
  options.*Member = setting.character();
}

template <auto Member>
void text(Options& options, const Setting& setting) {
  options.*Member = setting.text;
}

void unused_number(Options& /*options*/, const Setting& setting) { setting.number(0); }
void unused_flag(Options& /*options*/, const Setting& setting) { setting.flag(); }

struct Declaration {
  std::string_view name;
  int clauses;
  void (*apply)(Options&, const Setting&);
};

constexpr int rowset = static_cast<int>(Clause::OpenRowset);
constexpr int copy = static_cast<int>(Clause::CopyInto);
constexpr int bulk = static_cast<int>(Clause::BulkInsert);
constexpr int table = static_cast<int>(Clause::ExternalTable);
constexpr int file_format = static_cast<int>(Clause::FileFormat);

using storage::Credential;

constexpr auto declarations = std::to_array<Declaration>({
    {"auto_create_table", copy, [](Options&, const Setting& it) { it.one_of({"OFF"}); }},
    // A load is one statement, checks every constraint and takes no lock, and there are no triggers.
    {"batchsize", bulk, unused_number},
    {"check_constraints", bulk, unused_flag},
    {"fire_triggers", bulk, unused_flag},
    {"kilobytes_per_batch", bulk, unused_number},
    {"tablock", bulk, unused_flag},
    {"codepage", rowset | copy | bulk, code_page},
    {"compression", copy, compression},
    {"credential.identity", copy, credential<&Options::credential, &Credential::identity>},
    {"credential.secret", copy, credential<&Options::credential, &Credential::secret>},
    {"data_compression", rowset | file_format | bulk, compression},
    {"data_source", rowset | copy | table | bulk, text<&Options::data_source>},
    {"datafiletype", rowset | bulk, data_file_type},
    {"dateformat", rowset | copy | bulk, date_format},
    {"encoding", rowset | copy | file_format | bulk, encoding},
    {"errorfile", copy | bulk, text<&Options::error_file>},
    {"errorfile_credential.identity", copy, credential<&Options::error_file_credential, &Credential::identity>},
    {"errorfile_credential.secret", copy, credential<&Options::error_file_credential, &Credential::secret>},
    {"escapechar", rowset | copy, character<&Options::escape>},
    {"field_terminator", file_format, field_terminator},
    {"fieldquote", rowset | copy | bulk, character<&Options::quote>},
    {"fieldterminator", rowset | copy | bulk, field_terminator},
    {"file_format", table, text<&Options::file_format>},
    {"file_type", copy, format},
    {"first_row", file_format, number<&Options::first_row, 1>},
    {"firstrow", rowset | copy | bulk, number<&Options::first_row, 1>},
    {"format", rowset | bulk, format},
    {"format_type", file_format, format_type},
    {"header_row", rowset | copy, flag<&Options::header_row>},
    {"identity_insert", copy, flag<&Options::identity_insert>},
    {"keepidentity", bulk, flag<&Options::identity_insert>},
    {"keepnulls", bulk, flag<&Options::keeps_nulls>},
    {"lastrow", rowset | bulk, number<&Options::last_row, 0>},
    {"match_column_count", rowset | copy | bulk, flag<&Options::match_column_count>},
    {"maxerrors", rowset | copy | bulk, number<&Options::max_errors, 0>},
    // One reader does what both of Fabric's do.
    {"parser_version", rowset | copy | file_format, [](Options&, const Setting& it) { it.one_of({"1.0", "2.0"}); }},
    {"reject_type", table, [](Options&, const Setting& it) { it.one_of({"VALUE"}); }},
    {"reject_value", table, number<&Options::max_errors, 0>},
    // An estimate for the optimiser.
    {"rows_per_batch", rowset | bulk, unused_number},
    {"rowterminator", rowset | copy | bulk, row_terminator},
    {"string_delimiter", file_format, character<&Options::quote>},
    {"use_type_default", file_format, flag<&Options::use_type_default>},
});

std::string_view name_of(Clause clause) {
  if (clause == Clause::OpenRowset) return "OPENROWSET";
  if (clause == Clause::CopyInto) return "COPY INTO";
  if (clause == Clause::BulkInsert) return "BULK INSERT";
  return clause == Clause::ExternalTable ? "an external table" : "an external file format";
}

}  // namespace

void Options::add(Clause written_in, const catalog::Properties& written) {
  for (const auto& [name, value] : written) {
    const auto* found = std::ranges::find(declarations, name, &Declaration::name);
    if (found == declarations.end() || (found->clauses & static_cast<int>(written_in)) == 0) {
      throw Error(errors::unknown_option, ascii_upper(name), name_of(written_in));
    }
    found->apply(*this, {name, value});
  }
  // Without FORMAT it reads bcp's character format, which has tabs and no quoting.
  if (written_in == Clause::BulkInsert && !format) {
    format = Format::Csv;
    if (!field_terminator) field_terminator = "\t";
    if (!written.contains("fieldquote")) quote.reset();
  }
  if (last_row == 0) last_row.reset();
  // A quote that is also the terminator is how scripts turn quoting off.
  const std::string terminator = field_terminator.value_or(",");
  if (quote && terminator == std::string(1, *quote)) quote.reset();
  if (escape == quote) escape.reset();
  if (escape && terminator == std::string(1, *escape)) {
    throw Error(errors::option_clash, "ESCAPECHAR cannot be the field terminator");
  }
}

bool has_extension(std::string_view file_name, std::string_view extension) {
  const std::string name = ascii_lower(file_name);
  return name.ends_with(extension) || name.ends_with(std::string(extension) + ".gz");
}

std::optional<Format> format_of(std::string_view file_name) {
  const auto has_any = [&](std::initializer_list<std::string_view> extensions) {
    return std::ranges::any_of(extensions, [&](std::string_view one) { return has_extension(file_name, one); });
  };
  if (has_any({".csv", ".tsv"})) return Format::Csv;
  if (has_any({".parquet", ".parq"})) return Format::Parquet;
  if (has_any({".jsonl", ".ldjson", ".ndjson"})) return Format::JsonLines;
  return std::nullopt;
}

}  // namespace tarn::files
