#include "session/access/authorization.h"
#include "session/access/impersonation.h"
#include "session/access/policies.h"
#include "session/definition/lookup.h"
#include "session/definition/schema_binding.h"
#include "session/interpreter.h"
#include "session/routines/messages.h"
#include "tsql/binder.h"
#include "tsql/messages.h"

// CREATE, ALTER and DROP of procedures and functions.
namespace tarn::session {
namespace {

namespace syntax = tsql::syntax;
using Kind = catalog::RoutineKind;

struct NamedRoutine : catalog::Routine {
  catalog::Database holder;

  Securable securable() const { return Securable::of(holder, *this); }
};

std::optional<NamedRoutine> find_routine(StatementContext& context, const std::optional<catalog::ObjectName>& name) {
  const auto entry = name ? context.transaction.find_routine(name->database, name->schema, name->name) : std::nullopt;
  if (!entry) return std::nullopt;
  NamedRoutine found{*entry, name->database};
  return context.environment.may_know(found.holder, found.securable()) ? std::optional(found) : std::nullopt;
}

bool is_table_or_view(StatementContext& context, const syntax::Name& name) {
  const NamedObject found = look_up(context, name);
  return found.table || found.view;
}

}  // namespace

int64_t Interpreter::perform(const syntax::CreateRoutine& statement) {
  using Mode = syntax::CreateView::Mode;
  return change([&](StatementContext& context) {
    const Kind kind = statement.routine->kind;
    const std::optional<catalog::ObjectName> located = context.environment.locate(statement.name);
    const std::optional<NamedRoutine> existing = find_routine(context, located);
    const bool alters = statement.mode != Mode::Create;
    if (alters && (existing ? existing->kind != kind : is_table_or_view(context, statement.name))) {
      throw Error(messages::routine_of_other_kind, statement.name.to_string());
    }
    if (statement.mode == Mode::Alter && !existing) throw Error(messages::invalid_object, statement.name.to_string());
    const bool replaces = alters && existing;
    const catalog::ObjectName name = replaces ? located.value() : context.environment.qualify(statement.name);
    if (replaces) {
      require_change(context, existing->securable());
      refuse_if_in_policy(context, existing->securable());
      refuse_if_bound(context, existing->securable());
    } else {
      require_creation(context, kind == Kind::Procedure ? Permission::CreateProcedure : Permission::CreateFunction,
                       name);
    }
    context.transaction.create_routine(name, kind, statement.text, replaces);
    const NamedRoutine created = find_routine(context, name).value();
    record_execute_as(context, name.database, created, *statement.routine);
    context.environment.described = created.securable();
    if (statement.routine->schema_bound) context.sink.message(Error(messages::schema_binding_not_enforced, name.name));
    // The statements of the other kinds are bound only when they run, so they may name tables that are yet to be made.
    if (kind == Kind::InlineFunction || kind == Kind::TableFunction) {
      compile([&] {
        return tsql::function_columns({{name.database.name, name.schema, name.name}}, *statement.routine,
                                      context.environment);
      });
    }
    return std::nullopt;
  });
}

int64_t Interpreter::perform(const syntax::DropRoutines& statement) {
  return change([&](StatementContext& context) {
    const std::string_view what = statement.functions ? "function" : "procedure";
    for (const syntax::Name& name : statement.names) {
      const std::optional<NamedRoutine> found = find_routine(context, context.environment.locate(name));
      if (found ? (found->kind == Kind::Procedure) == statement.functions : is_table_or_view(context, name)) {
        throw Error(messages::wrong_routine_drop, name.to_string(), what);
      }
      if (!found && !statement.if_exists) throw Error(messages::no_routine_to_drop, what, name.to_string());
      if (!found) continue;
      require_drop(context, found->securable());
      refuse_if_in_policy(context, found->securable());
      refuse_if_bound(context, found->securable());
      forget_record(context, found->securable());
      context.transaction.drop_view(*found);
    }
    return std::nullopt;
  });
}

}  // namespace tarn::session
