#include "session/system/procedures.h"

#include <algorithm>
#include <array>

#include "base/override.h"
#include "base/text.h"
#include "session/access/messages.h"
#include "session/definition/lookup.h"
#include "session/definition/statements.h"
#include "session/messages.h"
#include "session/system/catalog_procedures.h"
#include "session/system/descriptions.h"
#include "session/system/server_cursors.h"
#include "tsql/messages.h"
#include "tsql/parser.h"

namespace tarn::session {
namespace {

using Call = ProcedureCall;

/// Takes the handle, the declarations and the text.
std::shared_ptr<const Program> prepare_program(Call& call) {
  Argument& handle = call.next("@handle");
  const std::string declarations = call.next_text("@params");
  return call.prepare(handle, declarations, call.next_text("@stmt"));
}

std::optional<int> execute_sql(Call call) {
  const std::string text = call.next_text("@statement");
  const std::string declarations = call.arguments.empty() ? "" : call.next_text("@params");
  return call.caller.run_nested([&] { return parse_program(text, declarations, call.caller.state().options); },
                                call.arguments);
}

std::optional<int> prepare(Call call) {
  const auto program = prepare_program(call);
  return call.keep_handle_if_finished([&] {
    constexpr int return_metadata = 1;
    if (!call.arguments.empty() && (call.next_number("@options") & return_metadata) != 0)
      call.caller.describe(*program);
    return 0;
  });
}

std::optional<int> prepare_and_execute(Call call) {
  const auto program = prepare_program(call);
  return call.keep_handle_if_finished([&] { return call.run(program); });
}

std::optional<int> execute(Call call) {
  const std::shared_ptr<const Program> program = call.next_prepared()->second;
  return call.run(program);
}

std::optional<int> unprepare(Call call) {
  call.caller.state().prepared.erase(call.next_prepared());
  return 0;
}

std::optional<int> rename(Call call) {
  const Variables arguments = call.caller.match(
      tsql::parse_parameters("@objname nvarchar(max), @newname nvarchar(max), @objtype nvarchar(max) = NULL"),
      call.arguments);
  call.caller.change([&](StatementContext& context) {
    if (!context.state.options.format_only) rename_item(context, arguments);
    return std::nullopt;
  });
  return 0;
}

/// Every statement reads the end of a table's log, so there is nothing to sync. This tells whether it can be read.
std::optional<int> refresh_table(Call call) {
  const Value written =
      call.caller.match(tsql::parse_parameters("@tablename nvarchar(max)"), call.arguments).at("@tablename");
  call.caller.read([&](StatementContext& context) {
    const std::string text = written.is_null() ? "NULL" : written.bytes();
    const std::optional<tsql::syntax::Name> name = written.is_null() ? std::nullopt : tsql::parse_name(text);
    if (!name) throw Error(messages::invalid_object, text);
    latest(context, require_table(context, *name, "sp_dw_refresh_ext_table"));
    return 0;
  });
  return 0;
}

std::optional<int> set_session_context(Call call) {
  constexpr size_t max_bytes = 1 << 20;
  const Variables given = call.caller.match(
      tsql::parse_parameters("@key nvarchar(128), @value nvarchar(max), @read_only bit = 0"), call.arguments);
  const Value &key = given.at("@key"), &value = given.at("@value");
  if (key.is_null()) throw Error(messages::access::null_key);
  auto& context = call.caller.state().access->context;
  size_t bytes = value.is_null() ? 0 : value.bytes().size();
  if (!value.is_null() && utf16_length(value.bytes()) > 4000) {
    throw Error(messages::unsupported, "a value of more than 4,000 characters in the session context");
  }
  for (const auto& [name, held] : context) {
    if (name == key.bytes() && held.read_only) throw Error(messages::access::read_only_key, name);
    if (name != key.bytes()) bytes += name.size() + held.text.value_or("").size();
  }
  if (bytes > max_bytes) throw Error(messages::access::context_full, max_bytes);
  context[key.bytes()] = {value.is_null() ? std::nullopt : std::optional(value.bytes()),
                          !given.at("@read_only").is_null() && given.at("@read_only").integer() != 0};
  return 0;
}

struct Procedure {
  std::string_view name;
  std::optional<int> (*run)(Call);
};

constexpr auto procedures = std::to_array<Procedure>({
    {"sp_cursor", cursor_operation},
    {"sp_cursorclose", cursor_close},
    {"sp_cursorexecute", cursor_execute},
    {"sp_cursorfetch", cursor_fetch},
    {"sp_cursoropen", cursor_open},
    {"sp_cursoroption", cursor_option},
    {"sp_cursorprepare", cursor_prepare},
    {"sp_cursorprepexec", cursor_prepare_and_execute},
    {"sp_cursorunprepare", unprepare},
    {"sp_describe_first_result_set", describe_first_result_set},
    {"sp_describe_undeclared_parameters", describe_undeclared_parameters},
    {"sp_dw_refresh_ext_table", refresh_table},
    {"sp_execute", execute},
    {"sp_executesql", execute_sql},
    {"sp_prepare", prepare},
    {"sp_prepexec", prepare_and_execute},
    {"sp_rename", rename},
    {"sp_set_session_context", set_session_context},
    {"sp_unprepare", unprepare},
});

}  // namespace

std::shared_ptr<const Program> parse_program(std::string_view text, std::string_view declarations,
                                             const Options& options) {
  auto program = std::make_shared<Program>(tsql::parse_parameters(declarations));
  program->batch = tsql::parse_batch(text, program->parameters, options.quoted_identifier);
  return program;
}

std::optional<int> call_procedure(const tsql::syntax::Name& name, std::span<Argument> arguments, Interpreter& caller) {
  const std::string schema = ascii_lower(name.from_end(1));
  const auto* found = std::ranges::find(procedures, ascii_lower(name.last()), &Procedure::name);
  const std::optional<ProcedureText> text = find_catalog_procedure(ascii_lower(name.last()));
  if ((found == procedures.end() && !text) || (!schema.empty() && schema != "sys" && schema != "dbo") ||
      name.parts.size() > 3) {
    return caller.run_stored(name, arguments);
  }
  // A system procedure runs in the database that its name starts with.
  State& state = caller.state();
  const auto database = name.from_end(2).empty() ? state.database : find_open_database(state, name.from_end(2));
  if (!database) throw Error(messages::unknown_database, name.from_end(2));
  if (text && text->gives_way && schema != "sys" &&
      find_stored(state, in_default_schema(state, *database, name.last())))
    return caller.run_stored(name, arguments);
  const Override own_database(state.database, *database);
  if (text) return caller.run_nested([&] { return parse_program(text->body, text->parameters, {}); }, arguments);
  return found->run({found->name, arguments, caller});
}

}  // namespace tarn::session
