#include <algorithm>

#include "engine/expressions.h"
#include "engine/relations.h"
#include "scalar/conversion.h"
#include "session/access/authorization.h"
#include "session/definition/lookup.h"
#include "session/definition/messages.h"
#include "session/definition/statements.h"
#include "session/writing/loading.h"
#include "tsql/parser.h"

// DBCC CHECKIDENT.
namespace tarn::session {
namespace {

namespace errors = messages::definition;

Value value_of(StatementContext& context, const tsql::syntax::Expression& written, const SqlType& type) {
  return context.state.connection.evaluate(tsql::bind_standalone(written, context.environment, type));
}

std::optional<int64_t> as_counter(const Value& value) {
  if (value.is_null()) return std::nullopt;
  return static_cast<int64_t>(scalar::convert(value, {TypeId::BigInt}).integer());
}

std::string text_of(std::optional<int64_t> number) { return number ? std::to_string(*number) : "NULL"; }

TablePtr checked_table(StatementContext& context, const tsql::syntax::CheckIdentity& statement) {
  const Value given = value_of(context, *statement.table, SqlType::of(TypeId::NVarChar));
  const std::string written = given.is_null() ? "" : given.bytes();
  const std::optional<tsql::syntax::Name> name = tsql::parse_name(written);
  const NamedObject found = name ? look_up(context, *name) : NamedObject();
  if (!found.table) throw Error(errors::no_table_to_check, written);
  require_change(context, found.securable.value());
  return latest(context, *found.table);
}

/// The value that lies furthest in the direction of the step.
std::optional<int64_t> furthest_value(StatementContext& context, const TablePtr& table, size_t position) {
  const engine::RelationPtr rows = whole_table(context, table).plan;
  const engine::Column column = rows->columns[position];
  const bool descending = table->columns[position].identity.value().step > 0;
  const engine::Order first{.keys = {{engine::column_reference(column), descending}}, .limit = 1};
  std::optional<int64_t> found;
  context.state.connection.run(*engine::relation(first, {rows}, {column}), [&](auto values, size_t count) {
    if (count > 0) found = as_counter(values[0].value(0, column.type));
    return count == 0;
  });
  return found;
}

}  // namespace

void define(StatementContext& context, const tsql::syntax::CheckIdentity& statement) {
  const TablePtr table = checked_table(context, statement);
  const auto column =
      std::ranges::find_if(table->columns, [](const catalog::Column& one) { return one.identity.has_value(); });
  if (column == table->columns.end()) throw Error(errors::no_identity_to_check, table->entry.name);
  const Securable securable = securable_of(context, table->entry);
  const bool may_see = context.environment.rights().reads_whole(securable);
  const auto shown = [&](std::optional<int64_t> number) { return may_see ? text_of(number) : "withheld"; };
  const auto tell = [&](const Error& message) {
    if (!statement.quiet) context.sink.message(message);
  };
  const std::optional<int64_t> last = context.transaction.last_identity(*table);

  if (statement.value) {
    const std::optional<int64_t> wanted = as_counter(value_of(context, *statement.value, column->declared_type()));
    if (!wanted) throw Error(errors::invalid_reseed, column->name, text_of(wanted));
    context.transaction.alter_table(table->entry,
                                    last ? catalog::Reseed{.last = wanted} : catalog::Reseed{.first = wanted});
    tell(Error(errors::identity_reseeded, shown(last)));
  } else {
    const std::optional<int64_t> furthest = furthest_value(context, table, column - table->columns.begin());
    if (statement.reseeds && furthest) context.transaction.pass_identity(*table, *furthest);
    tell(Error(errors::identity_checked, shown(last), shown(furthest)));
  }
  tell(Error(errors::dbcc_completed));
}

}  // namespace tarn::session
