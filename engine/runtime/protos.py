"""Protobuf message classes from short descriptions, so that nothing needs `protoc`."""

from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto


def message_classes(package: str, messages: Mapping[str, str]) -> dict[str, Any]:
    """Each message is a comma-separated list of `NUMBER TYPE NAME`; `TYPE[]` repeats.

    They are proto2, whose encoding is the same, because it writes an explicit zero or false.
    """
    file = descriptor_pb2.FileDescriptorProto(name=f"{package}.proto", package=package)
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for number, written, field_name in map(str.split, fields.split(",")):
            type_ = written.removesuffix("[]")
            field = message.field.add(name=field_name, number=int(number))
            field.label = _Field.LABEL_OPTIONAL if type_ == written else _Field.LABEL_REPEATED
            if type_ in messages:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{package}.{type_}"
            else:
                field.type = _Field.Type.Value(f"TYPE_{type_.upper()}")
                if type_ != written and type_ not in ("string", "bytes"):
                    field.options.packed = True
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{package}.{name}"))
        for name in messages
    }
