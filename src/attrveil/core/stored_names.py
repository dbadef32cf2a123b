"""The name under which each of attrveil's classes is stored, and where that class is now.

A stored name, and the names of the class's fields, never change: saved encoders hold them. A class
may be moved or renamed if its line here follows. Its module is imported only when a file needs it,
so that a protection made of trees opens without torch.
"""

STORED_NAMES = {
    "Encoder": "attrveil.encoders.encoder:Encoder",
    # Releases, and the ways in which a row gets its code
    "Vectors": "attrveil.encoders.vectors:Vectors",
    "Codes": "attrveil.encoders.codes:Codes",
    "Matches": "attrveil.encoders.matches:Matches",
    "Nearest": "attrveil.encoders.coders:NearestCentre",
    "Table": "attrveil.encoders.coders:CellTable",
    "Tree": "attrveil.encoders.coders:Tree",
    # Stages
    "Affine": "attrveil.encoders.stages:Affine",
    "Columns": "attrveil.encoders.stages:Slice",
    "Curves": "attrveil.encoders.stages:Curves",
    "GaussianKernel": "attrveil.encoders.stages:GaussianKernel",
    "GaussianSample": "attrveil.encoders.stages:GaussianSample",
    "InTurn": "attrveil.encoders.stages:InTurn",
    "LaplaceNoise": "attrveil.encoders.stages:LaplaceNoise",
    "Reshape": "attrveil.encoders.stages:Reshape",
    "Network": "attrveil.encoders.network:Network",
    "FoldCells": "attrveil.encoders.cells:FoldCells",
    "Grid": "attrveil.encoders.cells:Grid",
    "Clusters": "attrveil.encoders.cells:Clusters",
    # Blueprints of networks
    "Chain": "attrveil.networks.blueprints:Chain",
    "Mlp": "attrveil.networks.blueprints:Mlp",
    "WideResNet": "attrveil.networks.convolutional:WideResNet",
    "Classifier": "attrveil.networks.two_stream:Classifier",
    "CodeTable": "attrveil.networks.two_stream:CodeTable",
    "ImageDecoder": "attrveil.networks.two_stream:ImageDecoder",
    "ImageTrunk": "attrveil.networks.two_stream:ImageTrunk",
    "TwoStreams": "attrveil.networks.two_stream:TwoStreams",
    # A user's own data
    "Protection": "attrveil.protection.saved:SavedProtection",
    "Roles": "attrveil.inputs.roles:Roles",
    "Label": "attrveil.inputs.labels:LabelColumn",
    "Schema": "attrveil.inputs.schema:Schema",
    "Column": "attrveil.inputs.schema:Column",
    "Profile": "attrveil.inputs.drift:Profile",
    "StandIns": "attrveil.protection.stand_ins:StandIns",
}

# The format version that brought each class or field that version 1 lacks. Such a field is not
# written while it is empty, and a file carries the lowest version that can hold it.
ADDED_IN = {
    "CodeTable": 2,
    "Curves": 2,
    "Matches": 2,
    "Profile": 2,
    "StandIns": 2,
    "Clusters.stretch": 2,
    "Protection.caveats": 2,
    "Protection.own_units": 2,
    "Protection.target_ends": 2,
    "Protection.profile": 2,
    "Protection.given_values": 2,
    "Protection.stand_ins": 2,
    "Roles.combined": 2,
    "Roles.given": 2,
    "Roles.text": 2,
    "Roles.learn_from": 2,
}
