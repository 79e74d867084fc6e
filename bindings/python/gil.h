#ifndef TWITE_BINDINGS_PYTHON_GIL_H_
#define TWITE_BINDINGS_PYTHON_GIL_H_

#include <Python.h>

namespace twite::python {

// Reacquires the GIL after PyEval_SaveThread. In a daemon thread, it never returns once Python has
// begun to finalize. Use it in place of nanobind's scoped guards, which abort the process then.
void ReacquireGil(PyThreadState* thread_state);

}  // namespace twite::python

#endif  // TWITE_BINDINGS_PYTHON_GIL_H_
