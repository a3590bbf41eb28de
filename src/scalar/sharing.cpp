// Makes a kernel immutable, with the recipe by which a worker can make the same one.
#include "scalar/recipe.h"
#include "scalar/rows.h"

namespace tarn::scalar {

KernelPtr share(Kernel kernel) { return std::make_shared<const Kernel>(std::move(kernel)); }

KernelPtr share(Kernel kernel, Recipe recipe) {
  kernel.recipe = std::make_shared<const Recipe>(std::move(recipe));
  return std::make_shared<const Kernel>(std::move(kernel));
}

KernelPtr share(Kernel kernel, Recipe recipe, const Settings& settings) {
  recipe.date_first = settings.date_first;
  recipe.date_format = settings.date_format;
  recipe.now = settings.now;
  return share(std::move(kernel), std::move(recipe));
}

}  // namespace tarn::scalar
