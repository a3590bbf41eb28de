#include "session/writing/modification.h"

#include <algorithm>
#include <array>
#include <deque>

#include "engine/distributor.h"
#include "engine/expressions.h"
#include "engine/relations.h"
#include "engine/small_plans.h"
#include "session/definition/lookup.h"
#include "session/interpreter.h"
#include "session/messages.h"
#include "session/row_collector.h"
#include "session/selection.h"
#include "session/writing/constraints.h"
#include "session/writing/loading.h"
#include "tsql/routine_messages.h"

namespace tarn::session {
namespace {

using tsql::BoundModification;
using Kind = tsql::syntax::RowAction::Kind;

std::string_view statement_name(catalog::Operation operation) {
  constexpr auto names =
      std::to_array<std::string_view>({"INSERT", "INSERT", "UPDATE", "DELETE", "MERGE", "ALTER TABLE"});
  return names.at(static_cast<size_t>(operation));
}

/// Null if the table is not a variable.
TableVariable* variable_of(const catalog::Table& table, const State& state) {
  if (!table.snapshot) return state.frame->tables.at(table.entry.name).get();
  if (state.in_function) throw Error(messages::side_effect_in_function, "Changing a table");
  return nullptr;
}

/// A check or a computed column may fail on a value of the row that its writer may not read.
void guard_errors(StatementContext& context, const catalog::Table& table) {
  const Rights& rights = context.environment.rights();
  if (rights.is_administrator()) return;
  const bool computes =
      std::ranges::any_of(table.columns, [](const auto& column) { return column.computed.has_value(); }) ||
      std::ranges::count(table.constraints, catalog::Constraint::Kind::Check, &catalog::Constraint::kind) > 0;
  if (computes && !rights.reads_whole(securable_of(context, table.entry)))
    context.environment.withhold_values_in_errors();
}

}  // namespace

TableModification::TableModification(StatementContext& context, std::shared_ptr<const catalog::Table> table,
                                     catalog::Operation operation)
    : context_(context),
      table_(std::move(table)),
      statement_(statement_name(operation)),
      variable_(variable_of(*table_, context.state)),
      editor_(variable_ != nullptr ? variable_->edit(context.state.undo)
                                   : context.transaction.edit(table_, operation)) {
  if (context.state.fabric_strict) context.environment.accesses.write(context.transaction, *table_, operation);
  if (variable_ != nullptr) return;
  using enum catalog::Operation;
  if (operation == Update || operation == Merge) guard_errors(context, *table_);
  if (table_->constraints.empty()) return;
  // ALTER TABLE removes rows only to put them back.
  if (operation == Update || operation == Delete || operation == Merge) cascades_ = {context.transaction, table_};
  few_rows_ = std::make_shared<engine::RowSet>();
  for (const catalog::Column& column : table_->columns) few_rows_->types.push_back(column.type);
  few_rows_->types.push_back({TypeId::BigInt});
}

void TableModification::apply(const BoundModification& bound, int64_t row_limit) {
  if (row_limit == 0 && insert_on_workers(bound)) return;
  if (row_limit == 0) row_limit = INT64_MAX;
  context_.state.connection.run(*bound.plan, [&](std::span<const ColumnView> batch, size_t rows) {
    apply_batch(bound, batch, rows, row_limit);
    return inserted_ + updated_ + deleted_ < row_limit;
  });
}

bool TableModification::insert_on_workers(const BoundModification& bound) {
  engine::Distributor* const distributor = context_.state.connection.distributor.get();
  const auto has_identity = [](const catalog::Column& column) { return column.identity.has_value(); };
  if (distributor == nullptr || statement_ != statement_name(catalog::Operation::Insert) || bound.captured ||
      std::ranges::any_of(table_->columns, has_identity)) {
    return false;
  }
  const auto values = std::span(bound.plan->columns).subspan(BoundModification::first_value, table_->columns.size());
  const engine::RelationPtr rows = engine::relation(engine::Order{}, {bound.plan}, {values.begin(), values.end()});
  const std::optional<int64_t> count =
      editor_->append_files([&](delta::NewFiles& files) { return distributor->write(*rows, *table_, files); });
  if (!count) return false;
  inserted_ += *count;
  few_rows_.reset();
  return true;
}

void TableModification::insert(const std::shared_ptr<const engine::RowSet>& rows, std::span<const size_t> columns,
                               tsql::Nulls nulls) {
  std::vector<engine::Column> given;
  for (const SqlType& type : rows->types) given.push_back({context_.environment.new_column_id(), type});
  apply(
      tsql::bind_load(table_, {engine::relation(engine::Rows{rows}, {}, given)}, columns, context_.environment, nulls));
}

void TableModification::apply_batch(const BoundModification& bound, std::span<const ColumnView> batch, size_t rows,
                                    int64_t row_limit) {
  std::vector<uint32_t> changed, kept, inserted, others;
  for (uint32_t row = 0; row < rows && inserted_ + updated_ + deleted_ < row_limit; ++row) {
    const auto kind = static_cast<Kind>(batch[BoundModification::action].get<uint8_t>(row));
    if (kind != Kind::Insert && !editor_->remove(batch[BoundModification::row_id].get<int64_t>(row))) {
      if (bound.refuses_repeats) throw Error(messages::merge_repeats_row);
      continue;
    }
    ++(kind == Kind::Insert ? inserted_ : kind == Kind::Update ? updated_ : deleted_);
    if (kind != Kind::Insert) cascades_.note(bound, batch, row, kind == Kind::Delete);
    if (bound.captured) changed.push_back(row);
    if (kind != Kind::Delete) kept.push_back(row);
    (kind == Kind::Insert ? inserted : others).push_back(row);
  }

  std::vector<ColumnView> columns(batch.begin(), batch.end());
  const std::span values = std::span(columns).subspan(BoundModification::first_value, table_->columns.size());
  std::optional<OwnedColumn> identities;
  for (size_t i = 0; i < values.size() && !inserted.empty(); ++i) {
    if (!table_->columns[i].identity) continue;
    const std::scoped_lock lock(context_.state.catalog_mutex);
    if (bound.generated_identity) {
      identities.emplace(values[i].storage, rows);
      for (const uint32_t row : others) identities->set_value(row, values[i].value(row, table_->columns[i].type));
      generate_identities(i, inserted, *identities);
      values[i] = identities->view();
    } else {
      note_identities(i, values[i], inserted);
    }
  }
  std::deque<OwnedColumn> later;
  const auto value = [&](size_t column, uint32_t row) {
    return values[column].value(row, table_->columns[column].type);
  };
  for (const auto& [column, formula] : bound.computed_later) {
    OwnedColumn& result = later.emplace_back(values[column].storage, rows);
    for (const uint32_t row : others) result.set_value(row, value(column, row));
    for (const uint32_t row : inserted)
      result.set_value(row, engine::evaluate(*formula, [&](engine::ColumnId input) { return value(input, row); }));
    values[column] = result.view();
  }
  if (!kept.empty()) append(values, kept, kept.size() == rows);
  for (const uint32_t row : changed) hold_row(*bound.captured, columns, row, "OUTPUT");
}

void TableModification::generate_identities(size_t column, std::span<const uint32_t> rows, OwnedColumn& output) {
  const catalog::Column& identity = table_->columns[column];
  const Int128 first = variable_ != nullptr ? variable_->reserve_identities(*identity.identity, std::ssize(rows))
                                            : context_.transaction.reserve_identities(*table_, std::ssize(rows));
  const Int128 step = identity.identity->step;
  for (size_t i = 0; i < rows.size(); ++i) output.set_integer(rows[i], first + step * i);
  const Int128 last = first + step * (rows.size() - 1);
  try {
    for (const Int128 end : {first, last})
      scalar::convert(Value::of(SqlType::decimal(SqlType::max_precision, 0), end), identity.declared_type());
  } catch (const Error&) {
    throw Error(messages::identity_overflow, identity.name, identity.declared_type().to_string());
  }
  last_identity_ = static_cast<int64_t>(last);
}

void TableModification::note_identities(size_t column, const ColumnView& given, std::span<const uint32_t> rows) {
  const Int128 direction = table_->columns[column].identity->step > 0 ? 1 : -1;
  std::optional<Int128> furthest;
  for (const uint32_t row : rows) {
    if (!given.is_null(row) && (!furthest || given.integer(row) * direction > *furthest * direction))
      furthest = given.integer(row);
  }
  if (furthest) last_identity_ = static_cast<int64_t>(*furthest);
  if (furthest)
    context_.transaction.pass_identity(*table_,
                                       static_cast<int64_t>(std::clamp<Int128>(*furthest, INT64_MIN, INT64_MAX)));
}

void TableModification::append(std::span<const ColumnView> values, std::span<const uint32_t> rows, bool all_rows) {
  std::vector<ColumnView> columns(values.begin(), values.end());
  std::vector<std::vector<uint32_t>> selections(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    ColumnView& column = columns[i];
    const auto is_null = [&](uint32_t row) { return column.is_null(row); };
    if (!table_->columns[i].nullable && column.validity != nullptr && std::ranges::any_of(rows, is_null)) {
      throw Error(messages::null_not_allowed, table_->columns[i].name, table_->entry.full_name(), statement_);
    }
    if (all_rows) continue;
    for (const uint32_t row : rows) selections[i].push_back(static_cast<uint32_t>(column.position(row)));
    column.selection = selections[i].data();
  }
  editor_->append(columns, rows.size());
  if (few_rows_ && few_rows_->rows.size() + rows.size() > engine::max_small_rows) few_rows_.reset();
  for (size_t row = 0; few_rows_ && row < rows.size(); ++row)
    hold_row(*few_rows_, columns, row, "A statement").push_back(Value::of(TypeId::BigInt, 0));
}

void TableModification::write(std::vector<Unchecked>& changes) {
  changes.push_back({editor_->finish(updated_), table_, few_rows_});
  std::vector<int> defaulted;
  for (const Cascades::Step& step : cascades_.steps()) {
    if (step.keys->rows.empty()) continue;
    const catalog::TableEntry& entry = step.reference.table->entry;
    // The second step would take the default for a key that was changed.
    if (!step.on_delete && std::ranges::count(defaulted, entry.id) > 0)
      throw Error(messages::unsupported, "deleting and changing keys in one MERGE under ON DELETE SET DEFAULT");
    if (step.on_delete && step.action == catalog::ReferentialAction::SetDefault) defaulted.push_back(entry.id);
    const BoundModification bound =
        tsql::bind_cascade(context_.transaction.open(entry, std::nullopt), step.reference.key, step.action, step.keys,
                           context_.environment);
    TableModification action(context_, bound.table, bound.operation);
    action.apply(bound);
    action.write(changes);
  }
}

int64_t TableModification::finish() {
  std::vector<Unchecked> changes;
  write(changes);
  for (const auto& [change, before, few_rows] : changes) {
    if (few_rows) context_.environment.hold(change.added, few_rows);
    verify_constraints(context_, change, statement_, before);
  }
  if (inserted_ > 0) context_.state.last_identity = context_.state.scope_identity = last_identity_;
  return inserted_ + updated_ + deleted_;
}

int64_t modify(const tsql::syntax::Modification& statement, StatementContext& context) {
  const BoundModification bound = compile([&] { return tsql::bind_modification(statement, context.environment); });
  State& state = context.state;
  int64_t count = 0;
  if (!state.options.format_only) {
    TableModification modification(context, bound.table, bound.operation);
    modification.apply(bound, state.options.row_limit);
    count = modification.finish();
    if (bound.merge_keys && bound.table->snapshot && modification.inserted() > 0)
      state.transaction.note_merge({bound.table->entry.id, *bound.merge_keys});
  }
  const auto identities = std::pair(state.last_identity, state.scope_identity);
  for (const tsql::BoundOutput& output : bound.outputs) {
    if (!output.into) {
      write_result(output.rows, state, context.sink);
    } else if (count > 0) {
      load_rows(context,
                output.into->snapshot ? context.transaction.open(output.into->entry, std::nullopt) : output.into,
                output.rows, output.into_columns, catalog::Operation::Insert);
      // A target without an identity leaves those of the statement itself.
      if (!state.scope_identity) std::tie(state.last_identity, state.scope_identity) = identities;
    }
  }
  return count;
}

}  // namespace tarn::session
