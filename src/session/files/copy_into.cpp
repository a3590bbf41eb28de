#include <fmt/chrono.h>

#include <algorithm>

#include "base/text.h"
#include "delta/write/random_uuid.h"
#include "engine/expressions.h"
#include "engine/relations.h"
#include "scalar/conversion.h"
#include "scalar/lengths.h"
#include "session/access/authorization.h"
#include "session/definition/lookup.h"
#include "session/files/access.h"
#include "session/interpreter.h"
#include "session/system/objects.h"
#include "session/writing/loading.h"
#include "storage/uri.h"
#include "tsql/messages.h"

// COPY INTO and BULK INSERT are an INSERT of the files' rows, which are read in the types of the table's columns.
namespace tarn::session {
namespace {

using tsql::syntax::CopyInto;

bool is_generated(const catalog::Column& column, bool inserts_identities) {
  return column.computed || (column.identity && !inserts_identities);
}

/// The position in the table of each column that the files have. Those of BULK INSERT have generated ones too.
std::vector<size_t> filled_columns(const CopyInto& statement, const catalog::Table& table, bool inserts_identities) {
  std::vector<size_t> positions;
  for (size_t i = 0; statement.files.columns.empty() && i < table.columns.size(); ++i) {
    if (statement.is_bulk_insert || !is_generated(table.columns[i], inserts_identities)) positions.push_back(i);
  }
  for (const tsql::syntax::FileColumn& listed : statement.files.columns) {
    const catalog::Column* column = find_column(table, listed.name);
    if (column == nullptr) throw Error(messages::invalid_column, listed.name);
    if (column->computed) throw Error(messages::computed_assigned, column->name);
    if (column->identity && !inserts_identities) throw Error(messages::explicit_identity, table.entry.name);
    const size_t position = column - table.columns.data();
    if (std::ranges::count(positions, position) > 0) throw Error(messages::column_assigned_twice, listed.name);
    positions.push_back(position);
  }
  if (positions.empty()) throw Error(messages::explicit_identity, table.entry.name);
  return positions;
}

Value default_value(StatementContext& context, const tsql::syntax::Expression& written, const catalog::Table& table,
                    const catalog::Column& column) {
  const SqlType& type = column.declared_type();
  const bool has_length = type.is_text() || type.is_binary();
  const SqlType wide = has_length ? scalar::varying(type, scalar::unbounded) : type;
  const Value value = context.state.connection.evaluate(tsql::bind_standalone(written, context.environment, wide));
  if (has_length && !value.is_null() &&
      scalar::cut_to(value.bytes(), type).size() < trim_trailing_spaces(value.bytes()).size()) {
    throw Error(messages::would_be_truncated, table.entry.full_name(), column.name, type.to_string());
  }
  return scalar::convert(value, type);
}

/// A relative ERRORFILE is beside the first path. In an object store, one that starts with `/` is in its container.
std::optional<files::Report::Folder> error_folder(const State& state, const FileAccess& access,
                                                  const CopyInto& statement) {
  if (!access.options.error_file) return std::nullopt;
  std::string path = *access.options.error_file;
  files::Address address = access.address(statement.files.paths[0]);
  const std::string source = address.path.substr(0, address.path.find('*'));
  const bool is_remote = storage::has_scheme(source) && !source.starts_with("file:");
  if (is_remote && path.starts_with('/')) {
    size_t end = source.find('/', source.find("//") + 2);
    if (source.starts_with("http") && end != std::string::npos) end = source.find('/', end + 1);
    path.insert(0, source.substr(0, end));
  } else if (!storage::has_scheme(path) && !path.starts_with('/') && !files::is_in_workspace(path)) {
    path.insert(0, source.substr(0, source.rfind('/') + 1));
  }
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  address.path = fmt::format("{}{}_rejectedrows/{:%Y%m%d-%H%M%S}/{}", path, path.ends_with('/') ? "" : "/", now,
                             delta::random_uuid());
  if (access.options.error_file_credential) address.credential = access.options.error_file_credential;
  return files::Report::Folder{state.sandbox->to_write(address), address.path};
}

int64_t copy(StatementContext& context, const CopyInto& statement) {
  const State& state = context.state;
  const bool is_bulk = statement.is_bulk_insert;
  const std::string written = is_bulk ? "BULK INSERT" : "COPY INTO";
  const TablePtr table = latest(context, require_table(context, statement.table, written));
  require_insert(context, table->entry);
  const FileAccess access(state, state.database, statement.files,
                          is_bulk ? files::Clause::BulkInsert : files::Clause::CopyInto,
                          context.environment.chain_owner(state.database, {}));
  if (access.is_delta()) {
    throw Error(messages::unsupported,
                written + " from a Delta table; use INSERT with OPENROWSET and FORMAT = 'DELTA'");
  }
  const std::vector<size_t> positions = filled_columns(statement, *table, access.options.identity_insert);
  const auto report =
      std::make_shared<files::Report>(access.options.max_errors, error_folder(state, access, statement));
  const tsql::Nulls nulls = is_bulk && !access.options.keeps_nulls ? tsql::Nulls::TakeDefaults : tsql::Nulls::Stay;
  files::SourceRequest request = access.request(true);
  request.report = report;
  for (size_t i = 0; i < positions.size(); ++i) {
    const catalog::Column& target = table->columns[positions[i]];
    const bool is_listed = !statement.files.columns.empty();
    files::Column& column =
        request.columns.emplace_back(is_listed ? file_column(statement.files.columns[i]) : files::Column());
    column.name = target.name;
    column.type = target.declared_type();
    const bool takes_default = nulls == tsql::Nulls::TakeDefaults && default_of(*table, target.name) != nullptr;
    column.nullable = target.nullable || takes_default || is_generated(target, access.options.identity_insert);
    if (is_listed && statement.defaults[i])
      column.default_value = default_value(context, *statement.defaults[i], *table, target);
  }

  const engine::Stream stream{files::make_source(std::move(request))};
  std::vector<engine::Column> columns;
  for (const ResultColumn& column : stream.source->columns)
    columns.push_back({context.environment.new_column_id(), column.type});
  std::vector<engine::Column> kept;
  std::vector<engine::ExpressionPtr> values;
  std::vector<size_t> filled;
  for (size_t i = 0; i < positions.size(); ++i) {
    if (is_generated(table->columns[positions[i]], access.options.identity_insert)) continue;
    values.push_back(engine::column_reference(kept.emplace_back(columns[i])));
    filled.push_back(positions[i]);
  }
  engine::RelationPtr rows = engine::relation(stream, {}, columns);
  if (filled != positions) rows = engine::project(rows, std::move(values), std::move(kept));
  const Override identities(context.state.identity_insert_table, access.options.identity_insert ? table->entry.id : 0);
  int64_t count = 0;
  try {
    count = load_rows(context, table, {rows}, filled, catalog::Operation::Insert, nulls);
  } catch (const Error&) {
    // The rejected rows tell why it failed.
    report->finish();
    throw;
  }
  for (const Error& notice : report->finish()) context.sink.message(notice);
  return count;
}

}  // namespace

int64_t Interpreter::perform(const CopyInto& statement) {
  return change([&](StatementContext& context) { return copy(context, statement); }, StatementEnd::Kind::Insert);
}

}  // namespace tarn::session
