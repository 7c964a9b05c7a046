"""What a reader types, what the site's lookup puts first, and the operator that ``torch-atlas op`` shows."""

NO_KERNEL = (
    "NotImplementedError: Could not run 'quantized::linear' with arguments from the 'CPU' backend. This could be "
    "because the operator doesn't exist for this backend."
)
NO_ENGINE = "RuntimeError: Didn't find engine for operation quantized::conv2d_prepack NoQEngine"
FX_LINE = "%add : [num_users=1] = call_function[target=torch.ops.aten.add.Tensor](args = (%x, %y), kwargs = {})"

_EXACT = [
    ("aten.add.Tensor", "aten.add.Tensor", "aten.add.Tensor"),
    ("aten::add.Tensor", "aten.add.Tensor", "aten.add.Tensor"),
    ("torch.ops.aten.add.Tensor", "aten.add.Tensor", "aten.add.Tensor"),
    ("  add.tensor ", "aten.add.Tensor", "aten.add.Tensor"),
    ("add", "aten.add", "aten.add"),
    ("add_", "aten.add_", "aten.add_"),
    ("_softmax", "aten._softmax", "aten._softmax"),
    ("softmax", "aten.softmax", "aten.softmax"),
    ("__and__", "aten.__and__", "aten.__and__"),
    ("prims.exp", "prims.exp", "prims.exp"),
    ("quantized::linear", "quantized.linear", "quantized.linear"),
    ("exir_ops.edge.aten.view_copy.default", "aten.view_copy.default", "aten.view_copy.default"),
    ("aten::sum.dim_IntList(Tensor self, int[1]? dim) -> Tensor", "aten.sum.dim_IntList", "aten.sum.dim_IntList"),
    ("Torch.Ops.Aten.Relu", "aten.relu", "aten.relu"),
    ("cond", "higher_order.cond", "higher_order.cond"),
    ("scan", "higher_order.scan", "higher_order.scan"),
    ("map", "higher_order.map_impl", "higher_order.map_impl"),
    ("torch.cond", "higher_order.cond", "higher_order.cond"),
    ("torch.ops.higher_order.while_loop", "higher_order.while_loop", "higher_order.while_loop"),
    ("torch._higher_order_ops.map.map", "higher_order.map_impl", "higher_order.map_impl"),
]
NEED_NO_GUESS = {query for query, _, _ in _EXACT}
CASES = [
    *_EXACT,
    ("Tensor.relu_", "torch.Tensor.relu_", "aten.relu_"),
    ("F.silu", "aten.silu", "aten.silu"),
    ("torch.cumsum", "aten.cumsum", "aten.cumsum"),
    ("torch.linalg.vector_norm", "aten.linalg_vector_norm", "aten.linalg_vector_norm"),
    ("torch.linalg.cond", "aten.linalg_cond", "aten.linalg_cond"),
    ("torch.nn.attention.flex_attention.flex_attention", "higher_order.flex_attention", "higher_order.flex_attention"),
    ("cond = torch.ops.higher_order.cond(gt, true_graph_0, (x,))", "higher_order.cond", "higher_order.cond"),
    ("F.relu", "torch.nn.functional.relu", "aten.relu"),
    ("nn.Conv2d", "torch.nn.Conv2d", "aten.conv2d"),
    ("nn.SiLU", "aten.silu", "aten.silu"),
    ("LeakyReLU", "torch.nn.LeakyReLU", "aten.leaky_relu"),
    ("conv2d relu", "torch.nn.Conv2d+torch.nn.ReLU", "quantized.conv2d_relu"),
    ("executorch_exir_dialects_edge__ops_aten_add_Tensor", "aten.add.Tensor", "aten.add.Tensor"),
    ("aten_convolution_default", "aten.convolution.default", "aten.convolution.default"),
    ("<EdgeOpOverload: aten.mm.default>: schema = aten::mm(Tensor self)", "aten.mm.default", "aten.mm.default"),
    ("sigmiod", "aten.sigmoid", "aten.sigmoid"),
    ("aten.convolutoin", "aten.convolution", "aten.convolution"),
    (FX_LINE, "aten.add.Tensor", "aten.add.Tensor"),
    ('mm: "f32[2, 2]" = torch.ops.aten.mm.default(x, y);  x = None', "aten.mm.default", "aten.mm.default"),
    (NO_KERNEL, "quantized.linear", "quantized.linear"),
    (NO_ENGINE, "quantized.conv2d_prepack", "quantized.conv2d_prepack"),
    ("NoQEngine", "none", None),
    ("zzzzqqq", None, None),
    ("<img src=x onerror=alert(1)>", None, None),
]
