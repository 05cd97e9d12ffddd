"""Short ways to write the workflows that tests need."""

from pathlib import Path
from xml.sax.saxutils import quoteattr

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return (EXAMPLES / name).read_text()


def element(tag, *children, **attributes):
    given = "".join(f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{tag}{given}>{''.join(children)}</{tag}>"


def node(key, type, *children, **attributes):
    return element("Node", *children, Key=key, Type=type, **attributes)


def edge(source, target, label=None, *children, **attributes):
    return element("Transition", *children, From=source, To=target, **({"Label": label} if label else {}), **attributes)


def user(name, **attributes):
    return element("Approver", Type="User", Value=name, **attributes)


def role(name, **attributes):
    return element("Approver", Type="Role", Value=name, **attributes)


def approval(key, *approvers, sla="", **config):
    return node(key, "Approval", element("ApprovalConfig", *approvers, **config), sla)


def standard(key, type="Initiator", value=None, sla=""):
    return node(key, "Standard", element("Assignment", Type=type, **({"Value": value} if value else {})), sla)


def workflow(nodes, edges, *, name="Flow", fields="", start="", **attributes):
    """Adds a Start that everyone may use, and the Ends `approved` and `rejected` if an edge leads there."""
    ends = [node(key, "End") for key in ("approved", "rejected") if any(f'To="{key}"' in each for each in edges)]
    nodes = [node("start", "Start", start, StartableBy="Everyone"), *nodes, *ends]
    parts = [element("Fields", fields)] if fields else []
    return element(
        "Workflow", *parts, element("Nodes", *nodes), element("Transitions", *edges), Name=name, **attributes
    )


def chain(*steps, **options):
    """Nodes in a row, from Start to `approved`. Any approval may reject."""
    keys = [step.split('Key="')[1].split('"')[0] for step in steps]
    edges = [edge("start", keys[0])]
    for step, key, following in zip(steps, keys, [*keys[1:], "approved"], strict=True):
        if 'Type="Approval"' in step:
            edges += [edge(key, following, "Approve"), edge(key, "rejected", "Reject", FlowStatus="Rejected")]
        else:
            edges.append(edge(key, following, "Done" if 'Type="Standard"' in step else None))
    return workflow(steps, edges, **options)


def gate(*approvers, sla="", fields="", **config):
    """A workflow of one approval, at the node `gate`."""
    return chain(approval("gate", *approvers, sla=sla, **config), fields=fields)
