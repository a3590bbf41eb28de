// What a statement's names lead to for its user: permissions, ownership chains, masks and row filters.
#include "catalog/access/columns.h"
#include "session/access/messages.h"
#include "session/definition/declarations.h"
#include "session/system/objects.h"
#include "tsql/guard.h"
#include "tsql/messages.h"

namespace tarn::session {
namespace {

namespace errors = messages::access;

/// As it is today, which for a snapshot is in its source. One that has been dropped there stays as the snapshot has it.
std::shared_ptr<const catalog::Table> present_table(catalog::Transaction& transaction,
                                                    const catalog::Database& database,
                                                    const catalog::TableEntry& entry) {
  if (database.source) {
    const auto tables = transaction.tables(transaction.database_named(database.source->name));
    const auto found = std::ranges::find(tables, entry.id, &catalog::TableEntry::id);
    if (found != tables.end()) return transaction.open(*found, std::nullopt);
  }
  return transaction.open(entry, std::nullopt);
}

/// One that no longer suits its column's type shows nothing.
tsql::Mask mask_for(const std::string& function, const catalog::Column& column) {
  try {
    return tsql::parse_mask(function, column.name, column.declared_type());
  } catch (const Error&) {
    return {};
  }
}

/// What is computed from a masked column is masked too.
void mask_computed(const catalog::Table& table, tsql::Guard& guard) {
  const auto is_masked = [&](const std::string& name) { return guard.masks.at(column_id(table, name) - 1) != nullptr; };
  for (size_t i = 0; i < guard.masks.size(); ++i) {
    const auto& computed = table.columns[i].computed;
    if (computed && std::ranges::any_of(columns_used(table, computed->expression), is_masked))
      guard.masks[i] = std::make_shared<tsql::Mask>();
  }
}

}  // namespace

const Rights& StatementEnvironment::rights() const {
  if (!rights_) rights_ = std::make_shared<const Rights>(rights_of(state_));
  return *rights_;
}

int StatementEnvironment::chain_owner(const catalog::Database& database, const tsql::Origin& origin) const {
  if (!origin.schema.empty()) return origin.database == database.name ? origin.owner : 0;
  const std::optional<catalog::Routine>& routine = state_.frame->routine;
  return routine && routine->database == database.name ? rights().owner_of(Securable::of(database, *routine)) : 0;
}

bool StatementEnvironment::is_let_through(const catalog::Database& database, const Securable& securable,
                                          const tsql::Origin& origin) const {
  if (trusted || origin.trusted || rights().is_administrator()) return true;
  if (described && described->database == securable.database && described->key == securable.key) return true;
  const int owner = chain_owner(database, origin);
  return owner != 0 && owner == rights().owner_of(securable);
}

bool StatementEnvironment::may_know_schema(const catalog::Database& database, const std::string& schema,
                                           const tsql::Origin& origin) const {
  const Securable securable = Securable::of(database, catalog::Schema{.name = schema});
  return database.kind == catalog::Database::Kind::Temporary || is_let_through(database, securable, origin) ||
         rights().has_any(securable);
}

bool StatementEnvironment::may_know(const catalog::Database& database, const Securable& securable,
                                    const tsql::Origin& origin) const {
  return is_let_through(database, securable, origin) || rights().has_any(securable) ||
         may_know_schema(database, securable.schema, origin);
}

void StatementEnvironment::check_may_know(const tsql::syntax::Name& name, std::string_view permission,
                                          const tsql::Origin& origin) {
  const std::vector<catalog::ObjectName> all = candidates(name, origin);
  if (all.empty() || name.last().starts_with('@')) return;
  const auto& [database, schema, last] = all.back();
  const bool is_system = equals_ignoring_case(schema, "sys") || equals_ignoring_case(schema, "INFORMATION_SCHEMA") ||
                         ascii_lower(last).starts_with("sp_");
  if (is_system || may_know_schema(database, schema, origin)) return;
  throw Error(errors::object_denied, permission, last, database.name, schema);
}

std::shared_ptr<const tsql::Guard> StatementEnvironment::guard_of(const catalog::Database& database,
                                                                  const Securable& securable,
                                                                  const catalog::Table* table, bool is_earlier,
                                                                  const tsql::Origin& origin) const {
  if (forbidden_column && table != nullptr && table->entry.id == forbidden_column->first) {
    return std::make_shared<tsql::Guard>([name = forbidden_column->second](Permission, const std::string& column) {
      return column == name ? std::make_shared<const Error>(messages::invalid_column, name) : nullptr;
    });
  }
  if (trusted || origin.trusted || securable.is_temporary()) return nullptr;
  const Rights& held = rights();
  if (explains) require(held, Permission::Showplan, Securable::of(database));
  const std::shared_ptr<const catalog::AccessRecord> record = record_of(state_.catalog(), securable);
  const catalog::RowFilter* filter = record->enabled_filter();
  if (held.is_administrator() && filter == nullptr) return nullptr;

  const auto guard = std::make_shared<tsql::Guard>();
  if (filter != nullptr) guard->filter = *filter;
  const bool controls = held.has(Permission::Control, securable);
  // By each column's name in the version that is read.
  std::map<std::string, std::string> present_names;
  if (table != nullptr && (!record->grants.empty() || restricts(*record))) {
    const auto earlier = is_earlier ? present_table(state_.catalog(), database, table->entry) : nullptr;
    const catalog::Table& present = earlier ? *earlier : *table;
    if (!controls && !stray_column(*record, present).empty()) throw Error(errors::stray_guard, securable.name);
    guard->present_names = names_in(present, *table, !record->lost_guarded_column);
    for (size_t i = 0; i < table->columns.size(); ++i) {
      const std::string& name = present_names[table->columns[i].name] = guard->present_names[i];
      const auto mask = record->masks.find(name);
      const bool is_lost = name.empty() && record->lost_guarded_column && !controls;
      if (!is_lost && (mask == record->masks.end() || held.has(Permission::Unmask, securable, name))) continue;
      guard->masks.resize(table->columns.size());
      guard->masks[i] =
          std::make_shared<tsql::Mask>(is_lost ? tsql::Mask() : mask_for(mask->second, table->columns[i]));
    }
    mask_computed(*table, *guard);
  }
  if (is_let_through(database, securable, origin)) return guard;

  const bool hides_lost = record->lost_guarded_column && !controls;
  guard->refusal = [held = rights_, securable, present_names, hides_lost](
                       Permission permission, const std::string& column) -> std::shared_ptr<const Error> {
    const std::string_view name = declaration_of(permission).name;
    if (column.empty()) {
      if (held->has_in_part(permission, securable)) return nullptr;
      return std::make_shared<Error>(errors::object_denied, name, securable.name, securable.database, securable.schema);
    }
    const auto renamed = present_names.find(column);
    const std::string& present = renamed != present_names.end() ? renamed->second : column;
    if (!(present.empty() && hides_lost) && held->has(permission, securable, present)) return nullptr;
    return std::make_shared<Error>(errors::column_denied, name, column, securable.name, securable.database,
                                   securable.schema);
  };
  return guard;
}

}  // namespace tarn::session
