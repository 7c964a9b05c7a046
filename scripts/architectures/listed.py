"""The architectures that are read."""

#: In the order in which pages name them. A name with no prefix is a model type of transformers.
_BEST_KNOWN = """
llama timm:resnet50 bert whisper vit gpt2 timm:mobilenetv3_large_100 t5 clip qwen3 detr wav2vec2 mixtral
timm:efficientnet_b0 gemma3_text timm:convnext_tiny swin mamba mistral qwen2 gemma2 phi3 deepseek_v3 roberta distilbert
bart dinov2 siglip sam segformer timm:mobilenetv2_100 timm:vgg16 timm:densenet121 timm:inception_v3 gpt_oss qwen3_moe
modernbert deberta-v2 rt_detr yolos hubert llava blip depth_anything mamba2 jamba rwkv falcon gpt_neox opt bloom gemma
albert electra xlm-roberta marian mask2former deformable_detr timm:regnety_032 timm:legacy_xception nn:diffusion_unet
nn:lstm nn:seq2seq nn:dlrm nn:graph_convolution nn:mel_front_end
"""
_TRANSFORMERS = """
afmoe aimv2_vision_model align altclip apertus arcee aria_text audio-spectrogram-transformer bamba beit bert-generation
big_bird bigbird_pegasus biogpt bit bitnet blenderbot blenderbot-small bridgetower camembert canine chinese_clip clipseg
codegen cohere cohere2 conditional_detr convbert convnextv2 cpmant ctrl cvt cwm d_fine dab-detr dac data2vec-audio
data2vec-text data2vec-vision deberta deepseek_v2 deepseek_v32 deepseek_vl deit diffllama dinov2_with_registers
dinov3_convnext dinov3_vit doge donut-swin dpr dpt ernie ernie4_5 ernie4_5_moe esm eurobert exaone4 exaone_moe falcon_h1
falcon_mamba flaubert flava flex_olmo florence2 fnet funnel gemma3 gemma3n_text gemma4_text git glm glm4 glm4_moe glpn
got_ocr2 gpt_bigcode gpt_neo gpt_neox_japanese gptj granite granitemoe granitemoehybrid granitemoeshared grounding-dino
groupvit helium hunyuan_v1_dense ibert ijepa imagegpt internvl jais2 kimi_linear layoutlm lfm2 lilt llama4_text longt5
luke m2m_100 markuplm maskformer mbart megatron-bert metaclip_2 mgp-str minicpm3 minimax minimax_m2 ministral ministral3
mlcd mobilebert mobilenet_v1 mobilevitv2 modernbert-decoder moonshine mpnet mpt mt5 mvp nanochat nemotron nemotron_h
nomic_bert nystromformer olmo olmo2 olmo3 olmoe openai-gpt paligemma parakeet_ctc patchtsmixer patchtst pegasus
pegasus_x persimmon phi phimoe pixtral plbart poolformer prophetnet pvt qwen2_moe qwen2_audio_encoder qwen3_5_text
qwen3_5_moe_text qwen3_next qwen3_vl_text qwen2_5_vl_text recurrent_gemma reformer rembert roberta-prelayernorm roc_bert
roformer rt_detr_v2 sam2 sam_hq seed_oss sew sew-d smollm3 solar_open speech_to_text speecht5 splinter squeezebert
stablelm starcoder2 swin2sr swinv2 t5gemma table-transformer tapas textnet timesformer umt5 unispeech unispeech-sat
upernet vaultgemma videomae vipllava vit_mae vit_msn vitdet vivit vjepa2 voxtral_encoder wav2vec2-bert wavlm xcodec xglm
xlm xlm-roberta-xl xlnet xlstm youtu zamba2 zoedepth
"""
#: One model of each family that is not above.
_TIMM = """
botnet26t_256 repvgg_a2 cait_xxs24_224 coat_lite_tiny convit_tiny convmixer_768_32 crossvit_9_240 cspdarknet53 cspnext_l
davit_tiny dla34 dpn68 edgenext_small efficientformer_l1 efficientformerv2_s0 tf_efficientnetv2_s mixnet_s mnasnet_100
efficientvim_m1 efficientvit_b0 efficientvit_m0 eva02_base_patch14_224 fasternet_t0 fastvit_sa12 focalnet_tiny_srf
gcvit_tiny ghostnet_100 hardcorenas_a hgnetv2_b0 hiera_tiny_224 hrnet_w18_small inception_next_tiny inception_resnet_v2
inception_v4 lcnetv2_base levit_128 mambaout_tiny maxvit_tiny_tf_224 caformer_s18 mixer_b16_224 mobilenetv4_conv_small
mobileone_s0 mobilevit_s mvitv2_tiny nasnetalarge nest_tiny nextvit_small dm_nfnet_f0 pit_s_224 pnasnet5large pvt_v2_b0
rdnet_tiny repghostnet_100 repvit_m0_9 res2net50_26w_4s resnest50d resnetv2_50x1_bit resnext50_32x4d rexnet_100
selecsls42 legacy_seresnet50 sequencer2d_s shvit_s1 skresnet18 starnet_s1 swiftformer_xs tiny_vit_5m_224
tnt_s_patch16_224 tresnet_m twins_svt_small visformer_small vit_relpos_base_patch16_224 vitamin_small_224 volo_d1_224
ese_vovnet39b xception41 xcit_tiny_12_p16_224
"""
_WRITTEN = """
recommender graph_network audio unet graph_attention speech_recognizer transformer_translator vocoder dcgan
style_transfer super_resolution unet3d point_cloud spatial_transformer
"""

NAMES = (
    *(each if ":" in each else f"transformers:{each}" for each in _BEST_KNOWN.split()),
    *(f"timm:{each}" for each in _TIMM.split()),
    *(f"transformers:{each}" for each in _TRANSFORMERS.split()),
    *(f"nn:{each}" for each in _WRITTEN.split()),
)
