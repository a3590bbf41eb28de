#include <algorithm>

#include "base/text.h"
#include "tsql/grammar/access.h"
#include "tsql/grammar/grammar.h"

namespace tarn::tsql {
namespace {

using syntax::Block;
using syntax::ExpressionPtr;
using syntax::Statement;
using TransactionKind = syntax::TransactionControl::Kind;

/// The length of varchar in a declaration that gives none.
constexpr int declared_length = 1;

const std::string& variable_name(const ExpressionPtr& variable) {
  return std::get<syntax::Variable>(variable->node).name;
}

}  // namespace

syntax::Batch Grammar::batch(std::span<const syntax::Parameter> parameters) {
  for (const syntax::Parameter& parameter : parameters) declared_.insert(parameter.name);
  Block body;
  // The first statement of a batch may call a procedure without EXEC.
  if (const Token& first = peek();
      at_name() && !at("throw") && !at_explain() && !at_any({":", "into"}, 1) && !at_definition()) {
    body.statements.push_back(located(procedure_call(), first));
  }
  for (Statement& next : statements_until_end().statements) body.statements.push_back(std::move(next));
  return finish_batch(std::move(body));
}

std::vector<syntax::Parameter> Grammar::parameters() {
  auto result = parameter_list();
  if (!at_end()) fail();
  return result;
}

std::vector<syntax::Parameter> Grammar::parameter_list() {
  if (peek().kind != Token::Kind::Variable) return {};
  return list([&] {
    syntax::Parameter parameter{.spelling = std::string(peek().text)};
    parameter.name = declare_name();
    declared_.insert(parameter.name);
    parameter.type = parse_type(*this, declared_length);
    if (accept("=")) parameter.default_value = constant_or_variable();
    parameter.output = accept_any({"output", "out"});
    return parameter;
  });
}

Block Grammar::guarded_block() {
  guarded_blocks_.push_back(++guarded_block_count_);
  Block block = statements_until_end();
  guarded_blocks_.pop_back();
  return block;
}

Block Grammar::statements_until_end() {
  Block block;
  while (!at_end() && !at("end")) {
    if (!accept(";")) block.statements.push_back(statement());
  }
  return block;
}

Statement Grammar::statement() {
  Nesting nesting(*this);
  nesting.deepen();
  const Token& first = peek();
  const bool in_function = routine_ && routine_ != catalog::RoutineKind::Procedure;
  Statement result = located(statement_node(), first);
  if (in_function) check_in_function(result, first);
  while (accept(";")) continue;
  return result;
}

Statement Grammar::located(StatementNode node, const Token& first) {
  const auto offset = [&](const char* place) { return static_cast<uint32_t>(place - text.data()); };
  const std::string_view last = previous().text;
  return {std::move(node),
          first.line,
          {offset(first.text.data()), offset(last.data() + last.size())},
          std::exchange(label_, {})};
}

bool Grammar::at_explain() const {
  return at("explain") && at_any({"select", "with", "(", "insert", "update", "delete", "merge", "create"}, 1);
}

Grammar::StatementNode Grammar::statement_node() {
  if (at_explain() && accept("explain")) return syntax::Explain{std::make_shared<Statement>(statement())};
  if (at_modification()) return modification();
  if (at_any({"select", "with", "("})) return select_or_select_into();
  if (at_access_statement(*this)) return access_statement(*this);
  if (at_definition()) return definition();
  if (accept_sequence({"insert", "bulk"})) return insert_bulk();
  if (accept_sequence({"copy", "into"})) return copy_into();
  if (accept_sequence({"bulk", "insert"})) return bulk_insert();
  if (at_routine()) return routine_statement();
  if (at_name() && at(":", 1)) return label();
  if (accept("goto")) return goto_statement();
  if (at_any({"open", "close", "deallocate", "fetch"})) return cursor_statement();
  if (accept("declare")) return declare();
  if (accept("set")) return set();
  if (accept("kill")) {
    const syntax::Kill result{unsigned_integer()};
    if (at("with") && at("statusonly", 1)) unsupported("KILL WITH STATUSONLY");
    return result;
  }
  // Every commit is on disk already.
  if (accept("checkpoint")) return Block();
  if (accept("use")) return syntax::Use{identifier()};
  if (accept("if")) return if_statement();
  if (accept("while")) return while_statement();
  if (accept("begin")) return begin();
  if (accept("commit")) return transaction(TransactionKind::Commit);
  if (accept("rollback")) return transaction(TransactionKind::Rollback);
  if (accept("save")) return transaction(TransactionKind::Save);
  if (accept("print")) return syntax::Print{value()};
  if (accept("throw")) return throw_statement();
  if (accept("raiserror")) return raise_error();
  if (accept_any({"exec", "execute"})) return execute();
  if (accept_sequence({"waitfor", "delay"})) return syntax::WaitForDelay{constant_or_variable()};
  if (accept("return")) return return_statement();
  if (at_any({"break", "continue"})) {
    const bool leaves = at("break");
    if (loops_ == 0) throw Error(leaves ? messages::break_outside_loop : messages::continue_outside_loop).at(line());
    advance();
    return leaves ? syntax::Jump::Break : syntax::Jump::Continue;
  }
  unknown_statement();
}

void Grammar::unknown_statement() const {
  const std::string word = ascii_upper(peek().text);
  if (at_any({"create", "alter", "drop", "truncate", "waitfor"}) && !at("or", 1)) {
    unsupported(word + " " + ascii_upper(peek(1).text));
  }
  if (at_any({"create", "backup", "restore", "reconfigure"})) {
    unsupported("the " + word + " statement");
  }
  fail();
}

std::string Grammar::declare_name() {
  if (peek().kind != Token::Kind::Variable || peek().text.starts_with("@@")) fail();
  std::string lowered = ascii_lower(peek().text);
  if (declared_.contains(lowered) || other_variables_.contains(lowered))
    throw Error(messages::variable_redeclared, peek().text).at(line());
  advance();
  accept("as");
  return lowered;
}

Grammar::StatementNode Grammar::declare() {
  if (at_name()) return cursor_definition(ascii_lower(identifier()));
  Block assignments;
  do {
    const Token& first = peek();
    const std::string declared = declare_name();
    if (at("table")) {
      table_variable(declared);
      break;
    }
    if (accept("cursor")) {
      other_variables_[declared] = VariableKind::Cursor;
      continue;
    }
    variables_.push_back({declared, parse_type(*this, declared_length)});
    if (accept("=")) assignments.statements.push_back(located(syntax::Assignment{declared, value()}, first));
    declared_.insert(declared);
  } while (accept(","));
  return assignments;
}

Grammar::StatementNode Grammar::set() {
  if (at_variable(VariableKind::Cursor)) {
    std::string declared = cursor_name().name;
    expect("=");
    if (!at("cursor")) unsupported("two names for one cursor");
    return cursor_definition(std::move(declared));
  }
  if (peek().kind == Token::Kind::Variable) {
    const ExpressionPtr target = variable();
    return syntax::Assignment{variable_name(target), assigned_value(target)};
  }
  const int at_line = line();
  const auto word = [&] {
    if (peek().kind != Token::Kind::Word && peek().kind != Token::Kind::Reserved) fail();
    return ascii_lower(advance().text);
  };
  if (accept_sequence({"transaction", "isolation", "level"}) || accept_sequence({"tran", "isolation", "level"})) {
    std::string level = word();
    if (level == "read" || level == "repeatable") level += " " + word();
    return syntax::SetOptions{{"transaction isolation level"}, text_literal(level, at_line)};
  }
  if (accept("identity_insert")) {
    syntax::SetIdentityInsert result{name(), at("on")};
    if (!accept_any({"on", "off"})) fail();
    return result;
  }
  const std::string prefix = accept("statistics") ? "statistics " : "";
  syntax::SetOptions result{list([&] { return prefix + word(); })};
  if (!at_any({"on", "off"})) {
    result.value = constant_or_variable();
    return result;
  }
  // This option takes effect while the batch is parsed.
  if (std::ranges::count(result.options, "quoted_identifier") > 0) quoted_identifier = at("on");
  result.value = text_literal(word(), at_line);
  return result;
}

syntax::If Grammar::if_statement() {
  syntax::If result;
  do {
    result.conditions.push_back(condition());
    result.branches.push_back(statement());
  } while (accept_sequence({"else", "if"}));
  if (accept("else")) result.branches.push_back(statement());
  return result;
}

syntax::While Grammar::while_statement() {
  syntax::While result{condition()};
  ++loops_;
  result.body.statements.push_back(statement());
  --loops_;
  return result;
}

Grammar::StatementNode Grammar::begin() {
  if (at("distributed")) unsupported("distributed transactions");
  if (at_any({"tran", "transaction"})) return transaction(TransactionKind::Begin);
  const bool is_try = accept("try");
  Block body = is_try ? guarded_block() : statements_until_end();
  expect("end");
  if (!is_try) return body;
  expect("try");
  expect("begin");
  expect("catch");
  ++handlers_;
  Block handler = guarded_block();
  --handlers_;
  expect("end");
  expect("catch");
  return syntax::TryCatch{std::move(body), std::move(handler)};
}

syntax::TransactionControl Grammar::transaction(TransactionKind kind) {
  syntax::TransactionControl result{kind};
  if (!accept_any({"tran", "transaction"})) {
    if (kind == TransactionKind::Save) fail();
    accept("work");
  } else if (kind == TransactionKind::Save || (at_name() && !at(":", 1)) || peek().kind == Token::Kind::Variable) {
    result.name = constant_or_variable();
  }
  if (at("with") && at("mark", 1)) unsupported("marked transactions");
  return result;
}

syntax::Throw Grammar::throw_statement() {
  if (peek().kind != Token::Kind::Number && peek().kind != Token::Kind::Variable) {
    if (handlers_ == 0) throw Error(messages::rethrow_outside_catch).at(line());
    return {};
  }
  syntax::Throw result{list([&] { return constant_or_variable(); })};
  if (result.arguments.size() != 3) fail();
  return result;
}

syntax::RaiseError Grammar::raise_error() {
  expect("(");
  syntax::RaiseError result{list([&] { return constant_or_variable(); })};
  if (result.arguments.size() < 3) fail();
  expect(")");
  for (bool more = at_any({"log", "nowait", "seterror"}, 1) && accept("with"); more; more = accept(",")) {
    result.with_log |= at("log");
    if (!accept_any({"log", "nowait"})) unsupported("RAISERROR WITH " + ascii_upper(near()));
  }
  return result;
}

Grammar::StatementNode Grammar::execute() {
  if (accept("(")) {
    syntax::ExecuteText result;
    do {
      result.pieces.push_back(at_string() ? primary() : variable());
    } while (accept("+"));
    expect(")");
    if (at("as")) unsupported("EXECUTE (...) AS; use the statement EXECUTE AS");
    if (at("at")) unsupported("EXECUTE AT a linked server");
    if (at("with") && at("result", 1)) unsupported("EXECUTE WITH RESULT SETS");
    return result;
  }
  std::string status_variable;
  if (peek().kind == Token::Kind::Variable && at("=", 1)) {
    if (peek().text.starts_with("@@")) fail();
    status_variable = variable_name(variable());
    advance();
  }
  syntax::ExecuteProcedure result = procedure_call();
  result.status_variable = std::move(status_variable);
  accept_sequence({"with", "recompile"});
  if (at("with") && at("result", 1)) unsupported("EXECUTE WITH RESULT SETS");
  return result;
}

bool Grammar::at_argument() const {
  const Token::Kind kind = peek().kind;
  if (kind == Token::Kind::Reserved || kind == Token::Kind::Symbol) return at_any({"null", "default", "-", "+"});
  return kind != Token::Kind::End;
}

syntax::ExecuteProcedure Grammar::procedure_call() {
  syntax::ExecuteProcedure result;
  if (peek().kind == Token::Kind::Variable) {
    result.name_variable = variable();
  } else {
    // Bulk copy calls `..sp_tablecollations_100`.
    accept_sequence({".", "."});
    result.procedure = name();
  }
  if (!at_argument() || at(":", 1)) return result;
  bool named = false;
  result.arguments = list([&] {
    syntax::ProcedureArgument argument;
    if (peek().kind == Token::Kind::Variable && at("=", 1)) {
      argument.name = ascii_lower(advance().text);
      advance();
      named = true;
    } else if (named) {
      throw Error(messages::positional_after_named).at(line());
    }
    if (accept("default")) return argument;
    const bool assignable = peek().kind == Token::Kind::Variable && !peek().text.starts_with("@@");
    argument.value = constant_or_variable();
    argument.output = accept_any({"output", "out"});
    if (argument.output && !assignable) throw Error(messages::output_of_constant).at(line());
    return argument;
  });
  return result;
}

ExpressionPtr Grammar::constant_or_variable() {
  if (!at_argument()) fail();
  if (const int at_line = line(); at_name()) return text_literal(identifier(), at_line);
  const bool negative = at("-");
  if (accept_any({"-", "+"}) && peek().kind != Token::Kind::Number && peek().kind != Token::Kind::Money) fail();
  return negative ? make(syntax::Arithmetic{scalar::Operation::Negate}, {primary()}) : primary();
}

}  // namespace tarn::tsql
