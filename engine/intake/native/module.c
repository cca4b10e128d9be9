#include "module.h"

static PyMethodDef FUNCTIONS[] = {
    {"scan", scan, METH_O, NULL},
    {"split_dump", split_dump, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
static PyModuleDef MODULE = {
    .m_base = PyModuleDef_HEAD_INIT, .m_name = "_scanner", .m_methods = FUNCTIONS};

PyMODINIT_FUNC PyInit__scanner(void) { return PyModuleDef_Init(&MODULE); }
