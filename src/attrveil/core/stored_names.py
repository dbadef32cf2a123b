"""The name under which each of attrveil's classes is stored, and where that class is now.

A stored name, and the names of the class's fields, change only with a step in `migrations.py`. A
class may be moved or renamed if its line here follows. Its module is imported only when a file
needs it, so that a protection made of trees opens without torch.
"""

STORED_NAMES = {
    "Encoder": "attrveil.encoders.encoder:Encoder",
    # Releases, and the ways in which a row gets its code
    "Vectors": "attrveil.encoders.vectors:Vectors",
    "Codes": "attrveil.encoders.codes:Codes",
    "Matches": "attrveil.encoders.matches:Matches",
    "Generated": "attrveil.encoders.generated:Generated",
    "Layout": "attrveil.encoders.generated:Layout",
    "TableModel": "attrveil.encoders.table_model:TableModel",
    "Nearest": "attrveil.encoders.coders:NearestCentre",
    "Table": "attrveil.encoders.coders:CellTable",
    "Tree": "attrveil.encoders.coders:Tree",
    # A generator of a table's rows
    "Generator": "attrveil.synthesis.generator:Generator",
    "Levels": "attrveil.synthesis.levels:Levels",
    "ColumnTree": "attrveil.synthesis.trees:ColumnTree",
    "Splits": "attrveil.synthesis.trees:Splits",
    "Determines": "attrveil.synthesis.rules:Determines",
    "Ordered": "attrveil.synthesis.rules:Ordered",
    "Sum": "attrveil.synthesis.rules:Sum",
    "Apart": "attrveil.synthesis.rules:Apart",
    # Stages
    "Affine": "attrveil.encoders.stages:Affine",
    "Columns": "attrveil.encoders.stages:Slice",
    "Curves": "attrveil.encoders.stages:Curves",
    "GaussianKernel": "attrveil.encoders.stages:GaussianKernel",
    "GaussianSample": "attrveil.encoders.stages:GaussianSample",
    "InTurn": "attrveil.encoders.stages:InTurn",
    "LaplaceNoise": "attrveil.encoders.stages:LaplaceNoise",
    "Reshape": "attrveil.encoders.stages:Reshape",
    "Network": "attrveil.encoders.stages:Network",
    "FoldCells": "attrveil.encoders.cells:FoldCells",
    "Grid": "attrveil.encoders.cells:Grid",
    "Clusters": "attrveil.encoders.cells:Clusters",
    # Blueprints of networks
    "Chain": "attrveil.networks.blueprints:Chain",
    "Mlp": "attrveil.networks.blueprints:Mlp",
    "WideResNet": "attrveil.networks.blueprints:WideResNet",
    "Classifier": "attrveil.networks.two_stream:Classifier",
    "CodeTable": "attrveil.networks.two_stream:CodeTable",
    "ImageDecoder": "attrveil.networks.two_stream:ImageDecoder",
    "ImageTrunk": "attrveil.networks.two_stream:ImageTrunk",
    "TwoStreams": "attrveil.networks.two_stream:TwoStreams",
    # A user's own data
    "Protection": "attrveil.protection.rowwise:RowwiseProtection",
    "MatchProtection": "attrveil.protection.match.prototypes:PrototypeProtection",
    "StandIns": "attrveil.protection.match.prototypes:PrototypeCells",
    "TableProtection": "attrveil.protection.match.tables:TableProtection",
    "Population": "attrveil.protection.match.population:Population",
    "Roles": "attrveil.inputs.roles:Roles",
    "Label": "attrveil.inputs.labels:LabelColumn",
    "Schema": "attrveil.inputs.schema:Schema",
    "Column": "attrveil.inputs.schema:EncodedColumn",
    "Profile": "attrveil.inputs.drift:Profile",
    "Notice": "attrveil.notices:Notice",
}
