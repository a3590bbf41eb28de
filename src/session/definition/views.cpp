#include "session/access/policies.h"
#include "session/definition/lookup.h"
#include "session/definition/messages.h"
#include "session/definition/schema_binding.h"
#include "session/definition/statements.h"
#include "session/interpreter.h"
#include "session/view_columns.h"
#include "tsql/messages.h"

namespace tarn::session {

void define(StatementContext& context, const tsql::syntax::CreateView& statement) {
  using Mode = tsql::syntax::CreateView::Mode;
  const NamedObject existing = look_up(context, statement.name);
  const std::string written = statement.name.to_string();
  const bool is_table = existing.table || (existing.view && existing.view->is_external_table);
  if (statement.mode != Mode::Create && is_table) throw Error(messages::definition::not_a_view, written);
  if (statement.mode == Mode::Alter && !existing.view) throw Error(messages::invalid_object, written);

  const bool replaces = statement.mode != Mode::Create && existing.view;
  if (replaces) refuse_if_in_policy(context, *existing.securable);
  if (replaces) refuse_if_bound(context, *existing.securable);
  const catalog::ObjectName name =
      replaces ? context.environment.locate(statement.name).value() : context.environment.qualify(statement.name);
  context.transaction.create_view(name, statement.text, replaces);
  // Binding it as a reader would also finds a view that has come to depend on itself.
  const catalog::View view = look_up(context, statement.name).view.value();
  compile([&] { return view_columns(context.state, view); });
  if (statement.view.schema_bound) require_right_to_bind(context, view);
}

}  // namespace tarn::session
