#include "session/writing/cascades.h"

#include <algorithm>
#include <set>

#include "session/definition/lookup.h"
#include "session/messages.h"
#include "session/row_collector.h"
#include "session/system/objects.h"

namespace tarn::session {
namespace {

using catalog::Constraint;
using catalog::ReferentialAction;
using Event = ReferentialAction Constraint::*;

constexpr std::array<Event, 2> events{&Constraint::on_delete, &Constraint::on_update};

bool acts(const Constraint& key, Event event) { return key.enforced && key.*event != ReferentialAction::None; }

/// Follows an event down from a table.
void check_reached_once(StatementContext& context, const TablePtr& table, Event event, std::set<int>& reached) {
  if (!reached.insert(table->entry.id).second) throw Error(messages::cascade_paths, table->entry.name);
  for (const auto& [child, key] : keys_to(context.transaction, table)) {
    // One that is disabled counts, since it can be enabled.
    if (key.*event == ReferentialAction::None) continue;
    check_reached_once(context, child, key.*event == ReferentialAction::Cascade ? event : &Constraint::on_update,
                       reached);
  }
}

}  // namespace

bool has_action(const Constraint& key) { return std::max(key.on_delete, key.on_update) != ReferentialAction::None; }

std::vector<IncomingKey> keys_to(catalog::Transaction& transaction, const TablePtr& table) {
  std::vector<IncomingKey> found;
  for (const catalog::TableEntry& entry : transaction.referencing(table->entry)) {
    const TablePtr child = entry.id == table->entry.id ? table : transaction.open(entry, std::nullopt);
    for (const Constraint& key : child->constraints) {
      const int parent = key.referenced_table == 0 ? entry.id : key.referenced_table;
      if (key.kind == Constraint::Kind::ForeignKey && parent == table->entry.id) found.push_back({child, key});
    }
  }
  return found;
}

Cascades::Cascades(catalog::Transaction& transaction, const TablePtr& table) {
  if (!table->snapshot || std::ranges::none_of(table->constraints, &Constraint::is_unique)) return;
  const std::vector<IncomingKey> references = keys_to(transaction, table);
  for (const Event event : events) {
    for (const IncomingKey& reference : references) {
      if (!acts(reference.key, event)) continue;
      Step& step = steps_.emplace_back(reference, reference.key.*event, event == &Constraint::on_delete);
      for (const std::string& name : reference.key.referenced_columns)
        step.columns.push_back(column_id(*table, name) - 1);
      step.keys = std::make_shared<engine::RowSet>();
      for (int copies = step.on_delete ? 1 : 2; copies > 0; --copies) {
        for (const size_t column : step.columns) step.keys->types.push_back(table->columns.at(column).type);
      }
    }
  }
}

std::vector<size_t> Cascades::columns() const {
  std::set<size_t> all;
  for (const Step& step : steps_) all.insert(step.columns.begin(), step.columns.end());
  return {all.begin(), all.end()};
}

void Cascades::note(const tsql::BoundModification& bound, std::span<const ColumnView> batch, size_t row, bool deletes) {
  const auto new_values = batch.subspan(tsql::BoundModification::first_value);
  const auto old_values = new_values.subspan(bound.table->columns.size());
  for (Step& step : steps_) {
    if (step.on_delete != deletes) continue;
    std::vector<ColumnView> key;
    key.reserve(step.keys->types.size());
    for (const size_t column : step.columns)
      key.push_back(old_values[std::ranges::find(bound.followed, column) - bound.followed.begin()]);
    for (size_t i = 0; !deletes && i < step.columns.size(); ++i) key.push_back(new_values[step.columns[i]]);
    const std::span values = hold_row(*step.keys, key, row, "A cascading action");
    if (!deletes && std::ranges::equal(values.first(values.size() / 2), values.last(values.size() / 2)))
      step.keys->rows.pop_back();
  }
}

void check_cascade_paths(StatementContext& context, const catalog::Table& table) {
  if (std::ranges::none_of(table.constraints, has_action)) return;
  const std::vector<catalog::TableEntry> tables =
      context.transaction.tables(context.transaction.database_named(table.entry.database));
  // Any new path starts at this table or at one whose changes reach it.
  std::vector<int> starts{table.entry.id};
  for (size_t i = 0; i < starts.size(); ++i) {
    const auto entry = std::ranges::find(tables, starts[i], &catalog::TableEntry::id);
    const TablePtr start = latest(context, entry != tables.end() ? *entry : table.entry);
    for (const Event event : events) {
      std::set<int> reached;
      check_reached_once(context, start, event, reached);
    }
    for (const Constraint& key : start->constraints) {
      if (has_action(key) && std::ranges::count(starts, key.referenced_table) == 0)
        starts.push_back(key.referenced_table);
    }
  }
}

}  // namespace tarn::session
