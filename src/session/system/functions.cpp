#include "session/system/functions.h"

#include <algorithm>
#include <mutex>

#include "base/text.h"
#include "session/messages.h"
#include "session/system/function_declaration.h"

namespace tarn::session {
namespace {

const SystemFunction* find_declaration(std::string_view name) {
  static const std::array subjects{session_functions(), object_functions(), principal_functions()};
  for (const std::vector<SystemFunction>& functions : subjects) {
    const auto found = std::ranges::find(functions, name, &SystemFunction::name);
    if (found != functions.end()) return &*found;
  }
  return nullptr;
}

/// The declared type's own value: a number that does not fit is an error, and a name longer than sysname is cut.
Value compute(const SystemFunction& function, const FunctionCall& call) {
  const SqlType widest = function.result.is_text()       ? SqlType::nvarchar()
                         : function.result.is_temporal() ? function.result
                                                         : SqlType{TypeId::BigInt};
  return scalar::convert({widest, function.compute(call).content}, function.result);
}

/// Looking in the catalog reads folders, so a kernel remembers its answers.
scalar::KernelPtr kernel_for(const SystemFunction& function, State& state, std::span<const scalar::Operand> operands,
                             const std::string& property = "") {
  using Answers = std::map<std::vector<decltype(Value::content)>, Value>;
  const std::vector types(function.arguments.begin(), function.arguments.begin() + std::ssize(operands));
  ViewColumns views;
  if (function.reads_columns) {
    const std::optional<Value>& object = operands[0].constant;
    const Viewing viewing(state);
    views = describe_views(state, object ? std::optional(scalar::convert(*object, types[0])) : null);
  }
  auto body = [function, &state, types, views, answers = std::make_shared<Answers>()](
                  std::span<const ColumnView> input, size_t rows, ColumnWriter& output) {
    const std::scoped_lock lock(state.catalog_mutex);
    const Viewing viewing(state);
    for (size_t row = 0; row < rows; ++row) {
      std::vector<Value> arguments;
      std::vector<decltype(Value::content)> key;
      for (size_t i = 0; i < types.size(); ++i)
        key.push_back(arguments.emplace_back(input[i].value(row, types[i])).content);
      if (!answers->contains(key)) {
        const bool has_null = !function.takes_nulls && std::ranges::any_of(arguments, &Value::is_null);
        answers->emplace(key, has_null ? Value() : compute(function, {state, arguments, &views}));
      }
      output.set_value(row, answers->at(key));
    }
  };
  return std::make_shared<scalar::Kernel>(scalar::Kernel{.identity = std::string(function.name) + property,
                                                         .arguments = types,
                                                         .result = function.result,
                                                         .body = std::move(body),
                                                         .nulls = scalar::Kernel::Nulls::Maybe});
}

scalar::KernelPtr kernel_for(const PropertyFunction& function, State& state,
                             std::span<const scalar::Operand> operands) {
  const std::optional<Value>& written = operands.back().constant;
  if (!written) {
    throw Error(messages::unsupported, ascii_upper(function.name) + " of a property that varies from row to row");
  }
  const std::string name = written->is_null() ? "" : ascii_lower(trim_trailing_spaces(scalar::display(*written)));
  const auto found = std::ranges::find(function.properties, name, &Property::name);
  if (found == function.properties.end() && !function.otherwise.empty()) {
    return kernel_for(*find_declaration(function.otherwise), state, operands);
  }
  const Property unknown{"", name_type, [](const FunctionCall&) { return Cell(null); }};
  const Property& property = found != function.properties.end() ? *found : unknown;
  return kernel_for(SystemFunction{function.name, property.type, property.compute, 0, function.arguments}, state,
                    operands, name);
}

}  // namespace

Value call_system_function(std::string_view name, const FunctionCall& call) {
  return compute(*find_declaration(name), call);
}

Value system_variable(const std::string& name, const State& state) {
  const SystemFunction* function = find_declaration(name);
  constexpr auto absent = std::to_array<std::string_view>(
      {"@@connections", "@@cpu_busy", "@@dbts", "@@idle", "@@io_busy", "@@pack_received", "@@pack_sent",
       "@@packet_errors", "@@remserver", "@@servicename", "@@timeticks", "@@total_errors", "@@total_read",
       "@@total_write"});
  if (function == nullptr && std::ranges::count(absent, name) > 0)
    throw Error(messages::unsupported, ascii_upper(name));
  if (function == nullptr) throw Error(messages::unknown_system_variable, ascii_upper(name));
  return compute(*function, {state});
}

std::optional<tsql::CallableFunction> find_system_function(const std::string& name, State& state) {
  static const std::vector<PropertyFunction> of_properties = property_functions();
  if (const auto found = std::ranges::find(of_properties, name, &PropertyFunction::name);
      found != of_properties.end()) {
    return tsql::CallableFunction{found->arguments.size(), found->arguments.size(),
                                  [found, &state](auto operands) { return kernel_for(*found, state, operands); }};
  }
  const SystemFunction* function = find_declaration(name);
  if (function == nullptr) return std::nullopt;
  return tsql::CallableFunction{function->min_arguments, function->arguments.size(),
                                [function, &state](auto operands) { return kernel_for(*function, state, operands); }};
}

}  // namespace tarn::session
