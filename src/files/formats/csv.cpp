#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "engine/row_source.h"
#include "files/formats/csv_layout.h"
#include "files/formats/type_inference.h"
#include "files/messages.h"
#include "files/report.h"
#include "scalar/characters.h"

// CSV: which field each column takes, and what becomes of rows that are blank or of another width.
namespace tarn::files {
namespace {

namespace errors = messages::files;
constexpr size_t batch_rows = engine::RowSource::batch_rows;

/// How one file's rows become the columns.
struct Mapping {
  CsvDialect dialect;
  size_t usual_width = 0;
  /// For each column.
  std::vector<size_t> fields;
  /// A row is uneven if it has fewer fields than the one, or a value after the other.
  size_t least_width = 0, most_width = 0;
};

/// The start of a file, up to its first row.
struct Start {
  Start(CsvBlocks& blocks, const Options& options, size_t declared_fields, const InputFile& file) {
    // An external table's blank rows are rows.
    while ((block = blocks.next())) {
      layout = find_layout(*block, blocks.dialect, options, declared_fields, file);
      if (!layout && options.clause == Clause::ExternalTable) layout = {.usual_width = declared_fields};
      if (layout) break;
    }
  }

  std::optional<CsvBlock> block;
  std::optional<CsvLayout> layout;
};

size_t declared_fields(const Reading& reading) {
  size_t count = 0;
  for (size_t i = 0; !reading.is_inferred && i < reading.columns.size(); ++i) {
    count = std::max(count, reading.columns[i].field.value_or(i) + 1);
  }
  return count;
}

Mapping map_columns(const CsvLayout& layout, const CsvDialect& dialect, const Reading& reading, const InputFile& file) {
  const Options& options = reading.options;
  const std::vector<std::string> names = options.header_row ? layout.names() : std::vector<std::string>();
  for (const std::string& name : names) check_not_left_out(name, reading, file);
  Mapping mapping{dialect, layout.usual_width};
  for (const Column& column : reading.columns) {
    if (column.path) throw Error(errors::option_clash, "A column of a CSV file has a field number, and no JSON path");
    std::optional<size_t> field = column.field;
    if (!field) field = options.header_row ? find_name(names, column.name, file) : mapping.fields.size();
    if (!field) {
      throw Error(errors::unreadable, file.path,
                  fmt::format("its header has no column '{}', but: {}. Check FIELDTERMINATOR and FIRSTROW", column.name,
                              shown(fmt::to_string(fmt::join(names, ", ")))));
    }
    mapping.fields.push_back(*field);
    mapping.least_width = std::max(mapping.least_width, *field + 1);
  }
  const bool takes_all = options.loads_table() || reading.is_inferred;
  const bool picks = std::ranges::any_of(reading.columns, [](const Column& one) { return one.field.has_value(); });
  const size_t first_width = options.header_row ? names.size() : takes_all && !picks ? 0 : layout.first_fields.size();
  mapping.most_width = std::max(mapping.least_width, first_width);
  return mapping;
}

class CsvStretch final : public Stretch {
 public:
  CsvStretch(CsvBlock block, std::shared_ptr<const Mapping> mapping, const Reading& reading, const InputFile& file)
      : block_(std::move(block)),
        mapping_(std::move(mapping)),
        reading_(reading),
        file_(file),
        rows_(block_.text, mapping_->dialect, mapping_->usual_width, file) {}

  size_t next_batch() override {
    if (!is_utf8_) is_utf8_ = is_utf8(block_.text);
    first_row_ += count_;
    return count_ = rows_.next_batch(batch_rows);
  }

  void screen(Verdicts& verdicts) override {
    if (header && *header >= first_row_ && *header < first_row_ + count_) {
      const size_t row = *header - first_row_;
      if (reading_.options.header_row) verdicts.skip(row);
      verdicts.reject(row, {&errors::malformed_row, "it holds the columns' names; start after it with FIRSTROW"});
    }
    for (size_t row = 0; !block_.stray_quotes.empty() && row < count_; ++row) {
      const std::string_view record = rows_.record(row);
      const auto start = static_cast<size_t>(record.data() - block_.text.data());
      const auto stray = std::ranges::lower_bound(block_.stray_quotes, start);
      if (stray == block_.stray_quotes.end() || *stray >= start + record.size()) continue;
      verdicts.reject(row, {&errors::malformed_row,
                            "a field goes on after its closing quote; a quote inside quotes is doubled, or else give "
                            "ESCAPECHAR, FIELDTERMINATOR or FIELDQUOTE = ''"});
    }
    const bool is_regular = rows_.is_even() && !is_uneven(mapping_->usual_width, mapping_->usual_width);
    if (is_regular && std::ranges::none_of(rows_.field(0), is_blank)) return;
    const std::vector<size_t> filled = rows_.filled_widths();
    for (size_t row = 0; row < count_; ++row) {
      if (verdicts.is_dropped(row)) continue;
      if (filled[row] == 0 && is_no_row(row)) {
        if (rows_.width(row) > 1) ++reading_.report->empty_rows;
        verdicts.skip(row);
      } else if (is_uneven(rows_.width(row), filled[row])) {
        judge_uneven(row, verdicts);
      }
    }
  }

  RawColumn column(size_t position, Verdicts& /*verdicts*/) override {
    return {*is_utf8_ ? RawColumn::Form::Text : RawColumn::Form::UncheckedText,
            rows_.field(mapping_->fields[position])};
  }

  // Rows are asked for in order, so each line break is counted once.
  RowOrigin origin(size_t row) override {
    const std::string_view record = rows_.record(row);
    if (record.data() < counted_) {
      counted_ = block_.text.data();
      line_ = block_.first_line;
    }
    const char* const start = record.begin();
    line_ += count_line_breaks({std::exchange(counted_, start), start});
    return {line_, mapping_->dialect.restored(record)};
  }

  /// The row of the block that holds names.
  std::optional<size_t> header;

 private:
  /// Spreadsheets save their empty rows as terminators alone. `""` is a value.
  bool is_no_row(size_t row) {
    const Options& options = reading_.options;
    const bool is_from_bcp = options.clause == Clause::BulkInsert && !options.quote;
    if (rows_.width(row) > 1) return options.clause != Clause::ExternalTable && !is_from_bcp;
    return !mapping_->dialect.quote || !rows_.record(row).starts_with(*mapping_->dialect.quote);
  }

  bool is_uneven(size_t width, size_t filled) const {
    const bool is_exact = reading_.options.match_column_count.value_or(false);
    return width < mapping_->least_width || (is_exact ? width : filled) > mapping_->most_width;
  }

  void judge_uneven(size_t row, Verdicts& verdicts) {
    const Options& options = reading_.options;
    if (!options.match_column_count.value_or(options.clause != Clause::CopyInto)) {
      ++reading_.report->uneven_rows;
      return;
    }
    const size_t width = rows_.width(row);
    const std::string cause =
        fmt::format("it has {} fields and not {}; check FIELDTERMINATOR, FIELDQUOTE and FIRSTROW", width,
                    width < mapping_->least_width ? mapping_->least_width : mapping_->most_width);
    if (options.match_column_count) {
      throw Error(errors::unreadable_line, file_.path, origin(row).line, cause + ", or turn MATCH_COLUMN_COUNT off");
    }
    const bool has_option = options.clause != Clause::ExternalTable;
    verdicts.reject(row, {&errors::malformed_row, cause + (has_option ? ", or give MATCH_COLUMN_COUNT = 'OFF'" : "")});
  }

  const CsvBlock block_;
  const std::shared_ptr<const Mapping> mapping_;
  const Reading& reading_;
  const InputFile& file_;
  CsvRows rows_;
  std::optional<bool> is_utf8_;
  size_t first_row_ = 0, count_ = 0;
  const char* counted_ = block_.text.data();
  int64_t line_ = block_.first_line;
};

/// Whether a first row that is not declared to be a header has the names of the columns in their places.
bool repeats_names(const CsvLayout& layout, const Mapping& mapping, const Reading& reading) {
  for (size_t i = 0; i < mapping.fields.size(); ++i) {
    const size_t field = mapping.fields[i];
    if (field >= layout.first_fields.size()) return false;
    if (!equals_ignoring_case(scalar::trim_spaces(layout.first_fields[field]), reading.columns[i].name)) return false;
  }
  return !reading.is_inferred && mapping.fields.size() > 1;
}

FileReader open(const InputFile& file, const Reading& reading) {
  const auto blocks = std::make_shared<CsvBlocks>(file, reading.options, reading.bytes_read);
  const auto start = std::make_shared<Start>(*blocks, reading.options, declared_fields(reading), file);
  if (!start->layout) return [] { return nullptr; };
  const auto mapping = std::make_shared<const Mapping>(map_columns(*start->layout, blocks->dialect, reading, file));
  return [=, &file, &reading]() -> std::unique_ptr<Stretch> {
    const bool is_first = start->block.has_value();
    std::optional<CsvBlock> block = is_first ? std::exchange(start->block, std::nullopt) : blocks->next();
    if (!block) return nullptr;
    auto stretch = std::make_unique<CsvStretch>(std::move(*block), mapping, reading, file);
    if (is_first && (reading.options.header_row || repeats_names(*start->layout, *mapping, reading))) {
      stretch->header = start->layout->blank_rows;
    }
    return stretch;
  };
}

std::vector<ResultColumn> infer(const InputFile& file, const Options& options) {
  constexpr size_t sample_bytes = size_t{1} << 19;
  CsvBlocks blocks(file, options, nullptr);
  Start start(blocks, options, 0, file);
  if (!start.layout) return {};
  const CsvLayout& layout = *start.layout;
  std::string& text = start.block->text;
  // A last row without a line break comes in a block of its own.
  if (const auto more = text.size() < sample_bytes ? blocks.next() : std::nullopt) text += more->text;

  std::vector<std::string> names = options.header_row ? layout.names() : std::vector<std::string>();
  const bool is_lenient = !options.match_column_count.value_or(true);
  std::vector<TypeInference> types(options.header_row ? names.size() : layout.first_fields.size());
  CsvRows rows(text, blocks.dialect, layout.usual_width, file);
  if (options.header_row) rows.next_batch(layout.blank_rows + 1);
  while (rows.next_batch(batch_rows) > 0) {
    if (is_lenient && !options.header_row) types.resize(std::max(types.size(), rows.widest()));
    for (size_t field = 0; field < types.size(); ++field) {
      if (types[field].is_settled()) continue;
      for (const std::string_view value : rows.field(field)) types[field].see(value);
    }
  }
  std::vector<ResultColumn> columns;
  for (size_t field = 0; field < types.size(); ++field) {
    columns.push_back({options.header_row ? names[field] : fmt::format("C{}", field + 1), types[field].type()});
  }
  return columns;
}

}  // namespace

const FormatReader csv_reader{infer, open};

}  // namespace tarn::files
