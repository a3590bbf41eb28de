#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <ranges>

#include "delta/stored_file.h"
#include "engine/row_source.h"
#include "files/formats/arrow_columns.h"
#include "files/formats/arrow_results.h"

// Parquet: each row group is a stretch, of which only the needed columns are read.
namespace tarn::files {
namespace {

namespace errors = messages::files;
using Reader = parquet::arrow::FileReader;

constexpr int64_t batch_rows = engine::RowSource::batch_rows;

template <typename Action>
auto naming_file(const InputFile& file, const Action& action) {
  try {
    return action();
  } catch (const parquet::ParquetException& failure) {
    check(arrow::Status::Invalid(failure.what()), file);
    throw;
  }
}

/// An open file with its footer. Thread-safe.
struct ParquetFile {
  explicit ParquetFile(const InputFile& opened)
      : file(opened),
        bytes(file.place.store->open(file.place.location)),
        source(std::make_shared<delta::StoredFile>(bytes, *arrow::default_memory_pool())) {
    const std::unique_ptr<Reader> first = reader();
    metadata = first->parquet_reader()->metadata();
    check(first->GetSchema(&schema), file);
  }

  std::unique_ptr<Reader> reader() const {
    constexpr int64_t bytes_per_read = int64_t{1} << 20;
    parquet::ReaderProperties file_properties;
    file_properties.set_page_checksum_verification(true);
    file_properties.enable_buffered_stream();
    file_properties.set_buffer_size(bytes_per_read);
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_batch_size(batch_rows);
    properties.set_pre_buffer(false);
    properties.set_arrow_extensions_enabled(true);
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    return naming_file(file, [&] {
      auto opened = parquet::ParquetFileReader::Open(source, file_properties, metadata);
      return value_of(Reader::Make(arrow::default_memory_pool(), std::move(opened), properties), file);
    });
  }

  const InputFile& file;
  std::shared_ptr<const storage::File> bytes;
  std::shared_ptr<delta::StoredFile> source;
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::shared_ptr<arrow::Schema> schema;
};

/// How one file's fields become the columns.
struct Mapping {
  Mapping(const InputFile& file, const Reading& reading)
      : opened(file), columns(reading.columns.begin(), reading.columns.end()) {
    const std::vector<std::string> names = opened.schema->field_names();
    for (const std::string& name : names) check_not_left_out(name, reading, file);
    std::vector<std::optional<size_t>> fields;
    for (Column& column : columns) fields.push_back(find_field(column, names));
    if (reading.options.loads_table() && std::ranges::none_of(fields, &std::optional<size_t>::has_value)) {
      throw Error(errors::unreadable, file.path,
                  "none of its columns has the name of one of the table's; give their field numbers in a column list");
    }
    std::vector<size_t> read;
    for (const size_t column : reading.needed) {
      if (fields[column]) read.push_back(*fields[column]);
    }
    std::ranges::sort(read);
    read.erase(std::ranges::unique(read).begin(), read.end());
    for (const std::optional<size_t>& field : fields) {
      positions.push_back(field ? std::optional<int>(std::ranges::lower_bound(read, *field) - read.begin())
                                : std::nullopt);
    }
    const parquet::SchemaDescriptor& stored = *opened.metadata->schema();
    for (int leaf = 0; leaf < stored.num_columns(); ++leaf) {
      const size_t root = stored.group_node()->FieldIndex(*stored.GetColumnRoot(leaf));
      if (std::ranges::binary_search(read, root)) leaves.push_back(leaf);
    }
  }

  /// Gives a column that is named like `address.city` the path that this stands for.
  std::optional<size_t> find_field(Column& column, std::span<const std::string> names) const {
    if (column.field) {
      if (*column.field < names.size()) return column.field;
      throw Error(errors::unreadable, opened.file.path, "it has no field " + std::to_string(*column.field + 1));
    }
    if (!column.path) {
      const std::optional<size_t> found = find_name(names, column.name, opened.file);
      if (found || column.name.find('.') == std::string::npos) return found;
      column.path.emplace();
      for (const auto step : std::views::split(column.name, '.')) {
        column.path->steps.emplace_back(std::string(step.begin(), step.end()));
      }
    }
    const auto* name = column.path->steps.empty() ? nullptr : std::get_if<std::string>(&column.path->steps[0]);
    if (name == nullptr)
      throw Error(errors::option_clash, "A JSON path into Parquet starts with a column, as in '$.name'");
    return find_name(names, *name, opened.file);
  }

  ParquetFile opened;
  std::vector<Column> columns;
  /// For each column that is needed, where a batch has it.
  std::vector<std::optional<int>> positions;
  std::vector<int> leaves;
};

class RowGroup final : public Stretch {
 public:
  RowGroup(std::shared_ptr<const Mapping> mapping, int number, int64_t first_row, const Reading& reading)
      : mapping_(std::move(mapping)), file_(mapping_->opened.file), number_(number), first_row_(first_row) {
    const auto group = mapping_->opened.metadata->RowGroup(number);
    rows_left = group->num_rows();
    for (const int leaf : mapping_->leaves) {
      const auto chunk = group->ColumnChunk(leaf);
      const int64_t start = chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : chunk->data_page_offset();
      mapping_->opened.bytes->prefetch(start, chunk->total_compressed_size());
      *reading.bytes_read += chunk->total_compressed_size();
    }
  }

  size_t next_batch() override {
    first_row_ += std::exchange(rows_, 0);
    if (rows_left <= 0) return 0;
    rows_ =
        mapping_->leaves.empty() ? std::min(rows_left, batch_rows) : naming_file(file_, [&] { return read_batch(); });
    rows_left -= rows_;
    return rows_;
  }

  RawColumn column(size_t position, Verdicts& verdicts) override {
    const Column& wanted = mapping_->columns[position];
    const std::optional<int> stored = mapping_->positions[position];
    if (stored) column_.emplace(batch_->column(*stored));
    if (stored && (!wanted.path || wanted.path->steps.size() == 1)) return column_->raw;

    const bool has_text = stored && column_->raw.form != RawColumn::Form::Typed;
    contents_.resize(rows_);
    texts_.assign(rows_, {});
    for (int64_t row = 0; wanted.path && row < rows_; ++row) {
      const std::string_view text = has_text ? column_->raw.texts[row] : std::string_view();
      const std::optional<scalar::JsonValue> json = text.empty() ? std::nullopt : scalar::as_json(text);
      if (!text.empty() && !json)
        verdicts.reject(row, {&errors::bad_value, "is not JSON", wanted.name, std::string(text)});
      auto content = json_at(json ? std::optional(json->text) : std::nullopt, wanted, 1, row, verdicts);
      if (content) texts_[row] = contents_[row] = std::move(*content);
    }
    return {RawColumn::Form::UncheckedText, texts_};
  }

  RowOrigin origin(size_t row) override { return {first_row_ + static_cast<int64_t>(row) + 1}; }

  int64_t rows_left = 0;

 private:
  int64_t read_batch() {
    if (!batches_) {
      reader_ = mapping_->opened.reader();
      batches_ = value_of(reader_->GetRecordBatchReader({number_}, mapping_->leaves), file_);
    }
    batch_ = value_of(batches_->Next(), file_);
    if (!batch_ || batch_->num_rows() == 0 || batch_->num_rows() > batch_rows) {
      throw Error(errors::unreadable, file_.path, "a row group does not have the rows that it claims");
    }
    check(batch_->Validate(), file_);
    return batch_->num_rows();
  }

  std::shared_ptr<const Mapping> mapping_;
  const InputFile& file_;
  int number_;
  int64_t first_row_, rows_ = 0;
  std::unique_ptr<Reader> reader_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  std::optional<ArrowColumn> column_;
  std::vector<std::string> contents_;
  std::vector<std::string_view> texts_;
};

FileReader open(const InputFile& file, const Reading& reading) {
  const auto mapping = std::make_shared<const Mapping>(file, reading);
  return [mapping, &reading, next = 0, first_row = int64_t{0}]() mutable -> std::unique_ptr<Stretch> {
    if (next == mapping->opened.metadata->num_row_groups()) return nullptr;
    auto group = naming_file(mapping->opened.file,
                             [&] { return std::make_unique<RowGroup>(mapping, next++, first_row, reading); });
    first_row += group->rows_left;
    return group;
  };
}

std::vector<ResultColumn> infer(const InputFile& file, const Options& /*options*/) {
  const ParquetFile opened(file);
  std::vector<ResultColumn> columns;
  for (const auto& field : opened.schema->fields()) columns.push_back({field->name(), natural_type(*field->type())});
  return columns;
}

}  // namespace

const FormatReader parquet_reader{infer, open};

}  // namespace tarn::files
