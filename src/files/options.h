#pragma once

#include <optional>
#include <string>

#include "catalog/definitions.h"
#include "storage/stores.h"

namespace tarn::files {

enum class Format : uint8_t { Csv, Parquet, JsonLines, Delta };

/// What the options are written in. Each has its own, and its own defaults.
enum class Clause : uint8_t { OpenRowset = 1, CopyInto = 2, ExternalTable = 4, FileFormat = 8, BulkInsert = 16 };

struct Options {
  /// Takes options by lower-case name. Refuses one that the clause does not have, and a value that is not valid.
  void add(Clause written_in, const catalog::Properties& written);
  bool loads_table() const { return clause == Clause::CopyInto || clause == Clause::BulkInsert; }

  Clause clause = Clause::OpenRowset;
  /// Without it, the files' names tell.
  std::optional<Format> format;
  bool gzip = false;
  /// As iconv names it. Empty for UTF-8.
  std::string encoding;

  std::optional<std::string> field_terminator;
  /// Empty for CRLF, LF and CR alike.
  std::string row_terminator;
  std::optional<char> quote = '"';
  std::optional<char> escape;
  /// Counted from 1, with blank lines and the header.
  std::optional<int64_t> first_row, last_row;
  bool header_row = false;
  std::optional<bool> match_column_count;
  /// Such as `dmy`. Empty if nobody has said, and then a date that could be read in two ways is an error.
  std::string date_format;
  bool use_type_default = false;

  int64_t max_errors = 0;
  std::optional<std::string> error_file;
  bool identity_insert = false;
  bool keeps_nulls = false;

  /// Names of objects in the database.
  std::optional<std::string> data_source, file_format;
  std::optional<storage::Credential> credential, error_file_credential;
};

/// By the extension, which `.gz` may follow.
std::optional<Format> format_of(std::string_view file_name);
bool has_extension(std::string_view file_name, std::string_view extension);

}  // namespace tarn::files
