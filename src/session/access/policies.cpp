#include "session/access/policies.h"

#include "catalog/access/columns.h"
#include "catalog/names.h"
#include "session/access/messages.h"
#include "session/access/statements.h"
#include "session/definition/lookup.h"
#include "session/system/objects.h"
#include "session/view_columns.h"
#include "tsql/masks.h"
#include "tsql/messages.h"
#include "tsql/parser.h"
#include "tsql/references.h"

namespace tarn::session {
namespace {

namespace errors = messages::access;
namespace syntax = tsql::syntax;
using catalog::AccessRecord;
using catalog::RowFilter;
using syntax::Verb;

std::string policy_name(StatementContext& context, const std::string& database, const RowFilter& filter) {
  return record_of(context.transaction, {.database = database, .key = filter.policy})->policy.value().name;
}

/// Each of a database's records that has a filter.
std::vector<std::pair<Securable, std::shared_ptr<const AccessRecord>>> filtered_in(StatementContext& context,
                                                                                   const std::string& database) {
  std::vector<std::pair<Securable, std::shared_ptr<const AccessRecord>>> found;
  for (const auto& [key, record] : records_with(context.transaction, database, "")) {
    if (!record->filters.empty())
      found.emplace_back(Securable{catalog::SecurableClass::Object, database, key, "", key}, record);
  }
  return found;
}

/// Binds a read of the object as dbo would make it with this filter on.
void check_binds(StatementContext& context, const Securable& object, RowFilter filter) {
  const size_t before = context.transaction.savepoint();
  filter.enabled = true;
  change_record(context, object, [&](AccessRecord& record) { record.filters = {filter}; });
  const Override as_dbo(context.state.actor,
                        std::make_shared<const Actor>(catalog::Subject{0, object.database, catalog::principals::dbo}));
  view_columns(context.state, {.database = object.database, .schema = {.name = object.schema}, .name = object.name});
  context.transaction.roll_back_to(before);
}

/// Adds a function or view, and all that its text names, however indirectly.
void add_dependencies(StatementContext& context, const catalog::ObjectName& name, std::set<std::string>& keys) {
  catalog::Transaction& transaction = context.transaction;
  if (const auto table = transaction.find_table(name.database, name.schema, name.name)) {
    keys.insert(Securable::of(name.database, *table).key);
    return;
  }
  const std::optional<StoredRoutine> routine = find_stored(context.state, name);
  const auto user = routine ? routine->entry : transaction.find_view(name.database, name.schema, name.name);
  if (!user || user->is_external_table || !keys.insert(Securable::of(name.database, *user).key).second) return;
  for (const auto& [used, use] :
       routine ? tsql::names_in_use(*routine->syntax) : tsql::names_in_use(tsql::parse_view(user->definition))) {
    const std::string schema(used.from_end(1));
    add_dependencies(context, {name.database, schema.empty() ? "dbo" : schema, used.last()}, keys);
    if (schema.empty()) add_dependencies(context, {name.database, user->schema.name, used.last()}, keys);
  }
}

void change_predicate(StatementContext& context, const catalog::Policy& policy,
                      const syntax::ChangePolicy::Predicate& predicate) {
  const Rights& rights = context.environment.rights();
  const std::string key = Securable::of(context.state.database, policy).key;
  const ListedSecurable target = require_securable(context.state, {.name = predicate.table});
  if (!target.table && !target.view) throw Error(errors::not_found, "table", predicate.table.to_string());
  const bool exists =
      std::ranges::count(record_of(context.transaction, target.securable)->filters, key, &RowFilter::policy) > 0;
  if (exists == (predicate.verb == Verb::Create)) {
    throw Error(exists ? errors::has_predicate : errors::no_predicate, policy.name, target.securable.name);
  }
  std::optional<RowFilter> filter;
  if (predicate.verb != Verb::Drop) {
    const std::optional<ListedSecurable> function = find_securable(context.state, {.name = predicate.function});
    if (!function || function->routine != catalog::RoutineKind::InlineFunction ||
        function->securable.database != target.securable.database) {
      throw Error(errors::not_a_predicate, predicate.function.to_string());
    }
    const Securable& called = function->securable;
    require(rights, Permission::Select, called);
    require(rights, Permission::References, called);
    require(rights, Permission::References, target.securable);
    filter = {key, false, policy.schema_bound, called.database, called.schema, called.name, predicate.arguments};
    check_binds(context, target.securable, *filter);
  }
  change_record(context, target.securable, [&](AccessRecord& record) {
    std::erase_if(record.filters, [&](const RowFilter& one) { return one.policy == key; });
    if (filter) record.filters.push_back(*filter);
  });
}

/// Makes a policy's filters say what it says. Without `enabled` they go.
void update_filters(StatementContext& context, const Securable& policy, std::optional<bool> enabled) {
  for (const auto& [object, unchanged] : filtered_in(context, policy.database)) {
    change_record(context, object, [&](AccessRecord& record) {
      const auto own = std::ranges::find(record.filters, policy.key, &RowFilter::policy);
      if (own == record.filters.end()) return;
      own->enabled = false;
      if (const RowFilter* other = record.enabled_filter(); other != nullptr && enabled == true) {
        throw Error(errors::second_filter, policy.name, policy_name(context, policy.database, *other));
      }
      enabled ? void(own->enabled = *enabled) : void(record.filters.erase(own));
    });
  }
}

catalog::Policy new_policy(StatementContext& context, const catalog::ObjectName& name, bool schema_bound) {
  catalog::check_name(name.name);
  const Securable schema =
      require_securable(context.state, {catalog::SecurableClass::Schema, {{name.schema}}}).securable;
  if (find_object(context.state, name)) throw Error(errors::policy_exists, name.name);
  return {schema.name, name.name, true, schema_bound};
}

}  // namespace

void apply(StatementContext& context, const syntax::ChangePolicy& statement) {
  const catalog::Database& database = context.state.database;
  const Rights& rights = context.environment.rights();
  require(rights, Permission::AlterAnyPolicy, Securable::of(database));
  const catalog::ObjectName name = context.environment.qualify(statement.name);
  const std::optional<ListedPolicy> existing = find_policy(context.transaction, name);
  if (!existing && statement.verb == Verb::DropIfExists) return;
  if (!existing && statement.verb != Verb::Create) throw Error(errors::not_found, "security policy", name.name);
  catalog::Policy policy =
      statement.verb == Verb::Create ? new_policy(context, name, statement.schema_bound) : existing->policy;
  const Securable securable = Securable::of(database, policy);
  if (statement.verb != Verb::Alter) require(rights, Permission::Alter, securable.holder().value());
  if (statement.verb >= Verb::Drop) {
    update_filters(context, securable, std::nullopt);
    return change_record(context, securable, [](AccessRecord& record) { record = {}; });
  }
  policy.enabled = statement.enabled.value_or(policy.enabled);
  change_record(context, securable, [&](AccessRecord& record) { record.policy = policy; });
  for (const auto& predicate : statement.predicates) change_predicate(context, policy, predicate);
  update_filters(context, securable, policy.enabled);
}

void apply(StatementContext& context, const syntax::ChangeMask& statement) {
  const catalog::TableEntry entry = require_table(context, statement.table, errors::no_object, errors::no_object);
  const catalog::Database database = context.transaction.database_named(entry.database);
  const Securable securable = Securable::of(database, entry);
  require(context.environment.rights(), Permission::Alter, securable);
  if (!securable.is_temporary())
    require(context.environment.rights(), Permission::AlterAnyMask, Securable::of(database));
  if (database.source) throw Error(messages::unsupported, "changing the masks of a snapshot");
  if (statement.function) {
    const syntax::ColumnDeclaration declaration{.name = statement.column, .mask = statement.function};
    return declare_masks(context, entry, {&declaration, 1});
  }
  const std::string column = column_named(context.state, {.table = entry}, statement.column);
  change_record(context, securable, [&](AccessRecord& record) {
    if (record.masks.erase(column.empty() ? statement.column : column) == 0)
      throw Error(errors::not_masked, statement.column);
  });
}

void declare_masks(StatementContext& context, const catalog::TableEntry& entry,
                   std::span<const syntax::ColumnDeclaration> columns) {
  for (const syntax::ColumnDeclaration& declared : columns) {
    if (!declared.mask) continue;
    const Securable securable = securable_of(context, entry);
    if (securable.is_temporary()) throw Error(messages::unsupported, "masks on a temporary table");
    const TablePtr table = latest(context, entry);
    const catalog::Column* column = find_column(*table, declared.name);
    if (column == nullptr) throw Error(messages::invalid_column, declared.name);
    const tsql::Mask mask = tsql::parse_mask(*declared.mask, column->name, column->declared_type());
    change_record(context, securable, [&](AccessRecord& record) { record.masks[column->name] = mask.text; });
  }
}

void carry_protection(StatementContext& context, const catalog::Table& from, const catalog::TableEntry& to,
                      bool goes_back) {
  const Securable source = securable_of(context, from.entry);
  const AccessRecord old = *record_of(context.transaction, source);
  if (old == AccessRecord()) return;
  const Securable target = securable_of(context, to);
  if (target.database != source.database && restricts(old)) {
    throw Error(messages::unsupported, "a clone of a protected table in another database");
  }
  if (target.database != source.database) return;
  const TablePtr table = latest(context, to);
  AccessRecord carried = carried_over(old, from, *table);
  if (goes_back) mask_revived_columns(carried, from, *table);
  if (target.key != source.key && to.schema.name != source.schema) carried.owner = 0;
  change_record(context, target, [&](AccessRecord& record) { record = carried; });
  for (const RowFilter& filter : carried.filters) {
    const std::string policy = policy_name(context, target.database, filter);
    try {
      check_binds(context, target, filter);
    } catch (const Error& error) {
      throw Error(errors::breaks_policy, policy, target.name, error.what());
    }
  }
}

void refuse_if_policy_needs(StatementContext& context, const Securable& securable) {
  if (securable.is_temporary()) return;
  std::set<std::string> needed;
  for (const auto& [object, record] : filtered_in(context, securable.database)) {
    for (const RowFilter& filter : record->filters) {
      if (!filter.schema_bound) continue;
      add_dependencies(
          context, {context.transaction.database_named(securable.database), filter.schema, filter.function}, needed);
      if (!needed.contains(securable.key)) continue;
      throw Error(errors::used_by_policy, securable.name, policy_name(context, securable.database, filter));
    }
  }
}

void refuse_if_in_policy(StatementContext& context, const Securable& securable) {
  refuse_if_policy_needs(context, securable);
  const auto record = record_of(context.transaction, securable);
  if (record->filters.empty()) return;
  throw Error(errors::used_by_policy, securable.name, policy_name(context, securable.database, record->filters[0]));
}

void forget_record(StatementContext& context, const Securable& securable) {
  change_record(context, securable, [&](AccessRecord& record) {
    const bool outlasts = securable.key.starts_with(Securable::folder_prefix);
    if (securable.kind != catalog::SecurableClass::Object || !(outlasts || restricts(record))) record = {};
  });
}

}  // namespace tarn::session
