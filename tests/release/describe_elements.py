#!/usr/bin/python3
"""describe_elements.py TINY_MODELS FILTER_MODEL: prints as JSON what a program sees of the plugin.

It is a program of its own because only the distribution's Python has GStreamer's bindings.
"""
import json
import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import GObject, Gst, GstVideo  # noqa: E402

GREEN = "videotestsrc pattern=green num-buffers=1 ! video/x-raw,format=RGB,width=64,height=48"


def describe_property(element, spec):
    facts = {"type": GObject.type_fundamental(spec.value_type).name}
    default = getattr(spec, "default_value", None)
    if facts["type"] == "GEnum":
        values = type(element.get_property(spec.name)).__enum_values__
        facts["default"] = values[default].value_nick
        facts["nicks"] = {value.value_nick: number for number, value in values.items()}
    elif facts["type"] in ("gchararray", "gboolean") or hasattr(spec, "minimum"):
        facts["default"] = "" if default is None else default
    else:
        facts["type"] = spec.value_type.name
    if hasattr(spec, "minimum"):
        facts["range"] = [spec.minimum, spec.maximum]
    facts["writable"] = bool(spec.flags & GObject.ParamFlags.WRITABLE)
    facts["while_playing"] = bool(spec.flags & Gst.PARAM_MUTABLE_PLAYING)
    return facts


def describe_pad(template):
    caps = template.get_caps()

    def takes(fields):
        return caps.can_intersect(Gst.Caps.from_string(f"video/x-raw,{fields}"))
    names = map(GstVideo.VideoFormat.to_string, GstVideo.video_formats_raw())
    return {"formats": [name for name in names if takes(f"format={name}")],
            "sides": [side for side in (1, 8192, 32768)
                      if takes(f"width={side},height={side}")]}


def describe_element(factory):
    element = factory.create(None)
    return {"properties": {spec.name: describe_property(element, spec)
                           for spec in element.list_properties()},
            **{pad.name_template: describe_pad(pad) for pad in factory.get_static_pad_templates()}}


def types_of(structure):
    names = map(structure.nth_field_name, range(structure.n_fields()))
    return {name: structure.get_field_type(name).name for name in names}


def describe_buffer(buffer):
    fields = buffer.get_custom_meta("TpuResultMeta").get_structure()
    facts = {"meta": types_of(fields), "json": json.loads(fields.get_string("json"))}
    if fields.has_field("tensor-0"):
        facts["tensor"] = types_of(fields.get_value("tensor-0"))
    if region := GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, 0):
        facts["region"] = {name: types_of(region.get_param(name))
                           for name in ("detection", "object_id", "classification")
                           if region.get_param(name)}
    return facts


def describe_run(settings, after="identity"):
    """What one green frame brings about."""
    pipeline = Gst.parse_launch(
        f"{GREEN} ! tpuinfer name=infer backend=sim read-temperature=true {settings} ! {after} ! "
        "fakesink name=sink")
    pipeline.set_state(Gst.State.PLAYING)
    facts = {}
    while (message := pipeline.get_bus().timed_pop(60 * Gst.SECOND)).type != Gst.MessageType.EOS:
        if message.type == Gst.MessageType.ERROR:
            sys.exit(message.parse_error()[0].message)
        if message.type == Gst.MessageType.ELEMENT:
            facts[message.get_structure().get_name()] = types_of(message.get_structure())
    facts["stats"] = types_of(pipeline.get_by_name("infer").get_property("stats"))
    sample = pipeline.get_by_name("sink").get_property("last-sample")
    facts.update(describe_buffer(sample.get_buffer()))
    pipeline.set_state(Gst.State.NULL)
    return facts


if __name__ == "__main__":
    Gst.init(None)
    factories = Gst.Registry.get().get_feature_list_by_plugin("tpuinfer")
    detector, classifier = (f'model="{sys.argv[1]}/{name}.tflite" '
                            f'labels-file="{sys.argv[1]}/colours.txt"'
                            for name in ("detector", "classifier"))
    json.dump({**{factory.name: describe_element(factory) for factory in factories},
               "detect": describe_run(f"{detector} max-detections=1"),
               "track": describe_run(f"{detector} max-detections=1", "tputrack"),
               "tiles": describe_run(f"{detector} tiles=2x1"),
               "two models": describe_run(f"{detector} overlay=false",
                                          f"tpuinfer {classifier} backend=cpu"),
               "each box": describe_run(
                   f"{detector} max-detections=1 overlay=false",
                   f"tpuinfer {classifier} backend=cpu inference-region=roi-list"),
               "raw": describe_run(f"{classifier} task=raw"),
               "segment": describe_run(f'model="{sys.argv[2]}" task=segment')}, sys.stdout)
