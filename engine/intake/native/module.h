/* The functions that Python sees. `_scanner.pyi` says what they give. */
#ifndef TRACELAKE_MODULE_H
#define TRACELAKE_MODULE_H

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

PyObject *scan(PyObject *module, PyObject *text);
PyObject *split_dump(PyObject *module, PyObject *arguments);

#endif
