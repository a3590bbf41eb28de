#include <algorithm>

#include "base/text.h"
#include "session/access/authorization.h"
#include "session/access/policies.h"
#include "session/definition/declarations.h"
#include "session/definition/messages.h"
#include "session/definition/schema_binding.h"
#include "session/definition/statements.h"
#include "session/system/objects.h"
#include "tsql/parser.h"

// sp_rename and ALTER SCHEMA TRANSFER. Each `rename_` function says whether the name led to an item of its kind.
namespace tarn::session {
namespace {

namespace errors = messages::definition;
using catalog::Constraint;
using tsql::syntax::Name;

constexpr size_t max_name_length = 128;

/// The table that all but the last part of a name lead to.
TablePtr owner_of(StatementContext& context, Name name) {
  name.parts.pop_back();
  if (name.parts.empty()) return nullptr;
  const NamedObject found = look_up(context, name);
  if (!found.table) return nullptr;
  require_change(context, *found.securable);
  return latest(context, *found.table);
}

void rename_constraint(StatementContext& context, const catalog::TableEntry& table, const Constraint& old,
                       const std::string& to) {
  Constraint renamed = old;
  renamed.name = to;
  context.transaction.alter_table(table, catalog::AddConstraint{renamed, old.name});
}

bool rename_object(StatementContext& context, const Name& name, const std::string& to) {
  const std::optional<catalog::ObjectName> full =
      name.parts.size() <= 3 ? context.environment.locate(name) : std::nullopt;
  const std::optional<Object> object = full ? find_object(context.state, *full) : std::nullopt;
  if (!object) return false;
  if (object->is_policy) throw Error(messages::unsupported, "renaming a security policy");
  const Securable securable = object->securable(full->database);
  if (!context.environment.may_know(full->database, securable)) return false;
  require_change(context, securable);
  if (!object->constraint) {
    refuse_if_policy_needs(context, securable);
    refuse_if_bound(context, securable);
  }
  const std::optional<Object> holder = find_object(context.state, {full->database, object->schema.name, to});
  if (holder && holder->name == to && holder->id != object->id) throw Error(errors::new_name_taken, to, "an object");
  if (to.starts_with('#') != object->name.starts_with('#') || to.starts_with("##"))
    throw Error(errors::renamed_to_other_kind, object->name, to);
  if (object->constraint) {
    rename_constraint(context, object->table.value(), *object->constraint, to);
  } else if (object->view || object->routine) {
    context.transaction.rename_view(object->view ? *object->view : *object->routine, to);
  } else {
    if (securable.key.starts_with(Securable::folder_prefix) &&
        *record_of(context.transaction, securable) != catalog::AccessRecord()) {
      throw Error(messages::unsupported, "renaming a lakehouse's table that has permissions, masks or filters");
    }
    context.transaction.rename_table(object->table.value(), to);
  }
  return true;
}

bool rename_column(StatementContext& context, const Name& name, const std::string& to) {
  const TablePtr table = owner_of(context, name);
  const catalog::Column* column = table ? find_column(*table, name.last()) : nullptr;
  if (column == nullptr) return false;
  if (const auto* holder = find_column(*table, to); holder != nullptr && holder != column)
    throw Error(errors::new_name_taken, to, "a column");
  for (const Constraint& check : table->constraints) {
    if (check.kind == Constraint::Kind::Check && std::ranges::count(check.columns, column->name) > 0) {
      throw Error(errors::renamed_in_check, column->name, check.name);
    }
  }
  if (const std::string* user = expression_using(*table, column->name))
    throw Error(errors::renamed_in_check, column->name, *user);
  refuse_if_column_is_bound(context, table->entry, column->name);
  context.transaction.alter_table(table->entry, catalog::RenameColumn{column->name, to});
  carry_protection(context, *table, table->entry);
  return true;
}

bool rename_index(StatementContext& context, const Name& name, const std::string& to) {
  const TablePtr table = owner_of(context, name);
  const Constraint* index = table ? find_constraint(*table, name.last()) : nullptr;
  if (index == nullptr || !(index->is_index() || index->is_unique())) return false;
  if (const auto* holder = find_constraint(*table, to); holder != nullptr && holder != index)
    throw Error(errors::new_name_taken, to, "an index");
  rename_constraint(context, table->entry, *index, to);
  return true;
}

std::string required(const Variables& arguments, const std::string& parameter) {
  const Value& value = arguments.at(parameter);
  if (value.is_null()) throw Error(errors::null_name, parameter);
  return value.bytes();
}

}  // namespace

void define(StatementContext& context, const tsql::syntax::TransferObject& statement) {
  const Rights& rights = context.environment.rights();
  const ListedSecurable schema =
      require_securable(context.state, {catalog::SecurableClass::Schema, {{statement.schema}}});
  if (!rights.has(Permission::Alter, schema.securable))
    throw Error(errors::nothing_to_transfer, "schema", statement.schema);
  const ListedSecurable object = require_securable(context.state, {.name = statement.object});
  const Securable& securable = object.securable;
  if (!rights.has(Permission::Control, securable)) throw Error(errors::nothing_to_transfer, "object", securable.name);
  if (securable.schema == schema.securable.name) return;
  if (!object.table && !object.view && !object.routine)
    throw Error(messages::unsupported, "TRANSFER of a security policy");
  if (securable.key.starts_with(Securable::folder_prefix))
    throw Error(messages::unsupported, "TRANSFER of a lakehouse's table");
  refuse_if_policy_needs(context, securable);
  refuse_if_bound(context, securable);
  context.transaction.transfer(object.id, schema.securable.name);
  change_record(context, securable, [](catalog::AccessRecord& record) { record.grants.clear(); });
}

void rename_item(StatementContext& context, const Variables& arguments) {
  const std::string written = required(arguments, "@objname");
  const std::string to = required(arguments, "@newname");
  if (to.empty() || utf16_length(to) > max_name_length) throw Error(errors::invalid_new_name);
  const Value& claimed = arguments.at("@objtype");
  const std::string type = claimed.is_null() ? "" : ascii_upper(trim_trailing_spaces(claimed.bytes()));
  if (type == "DATABASE" || type == "USERDATATYPE") throw Error(messages::unsupported, "sp_rename of a " + type);
  if (!type.empty() && type != "OBJECT" && type != "COLUMN" && type != "INDEX" && type != "STATISTICS")
    throw Error(errors::unknown_item_type, type);

  const auto may_be = [&](std::string_view kind) { return type.empty() || type == kind; };
  const std::optional<Name> name = tsql::parse_name(written);
  const bool renamed = name && ((may_be("OBJECT") && rename_object(context, *name, to)) ||
                                (may_be("COLUMN") && rename_column(context, *name, to)) ||
                                ((may_be("INDEX") || type == "STATISTICS") && rename_index(context, *name, to)));
  if (!renamed && type.empty()) throw Error(errors::nothing_to_rename, written, context.state.database.name);
  if (!renamed) throw Error(errors::nothing_of_type, written, type);
  context.sink.message(Error(errors::rename_caution));
}

}  // namespace tarn::session
