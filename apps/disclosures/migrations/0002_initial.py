import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('corpora', '0004_withholding'),
        ('disclosures', '0001_initial'),
        ('jobs', '0001_initial'),
        ('oversight', '0001_initial'),
        ('projects', '0002_governed_since'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='disclosure',
            name='approval',
            field=models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='disclosure', to='oversight.request'),
        ),
        migrations.AddField(
            model_name='disclosure',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='disclosures', to='projects.project'),
        ),
        migrations.AddField(
            model_name='copy',
            name='disclosure',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='copies', to='disclosures.disclosure'),
        ),
        migrations.AddField(
            model_name='erasure',
            name='created_by',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='erasure',
            name='job',
            field=models.ForeignKey(help_text='The latest try.', on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='jobs.job'),
        ),
        migrations.AddField(
            model_name='erasure',
            name='patient',
            field=models.OneToOneField(on_delete=django.db.models.deletion.RESTRICT, related_name='erasure', to='corpora.patient'),
        ),
        migrations.AddField(
            model_name='erasure',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='erasures', to='projects.project'),
        ),
        migrations.AddField(
            model_name='event',
            name='created_by',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='event',
            name='disclosure',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='events', to='disclosures.disclosure'),
        ),
        migrations.AddField(
            model_name='exposure',
            name='disclosure',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='exposures', to='disclosures.disclosure'),
        ),
        migrations.AddField(
            model_name='exposure',
            name='other',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpora.corpus'),
        ),
        migrations.AddField(
            model_name='incident',
            name='closed_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='incident',
            name='created_by',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='incident',
            name='note',
            field=models.ForeignKey(help_text='As it was released.', on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpora.note'),
        ),
        migrations.AddField(
            model_name='incident',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='incidents', to='projects.project'),
        ),
        migrations.AddField(
            model_name='event',
            name='incident',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='events', to='disclosures.incident'),
        ),
        migrations.AddField(
            model_name='link',
            name='copy',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='links', to='disclosures.copy'),
        ),
        migrations.AddField(
            model_name='link',
            name='created_by',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='probe',
            name='note',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='probes', to='disclosures.copynote'),
        ),
        migrations.AddField(
            model_name='transfer',
            name='copy',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='transfers', to='disclosures.copy'),
        ),
        migrations.AddField(
            model_name='transfer',
            name='created_by',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='transfer',
            name='disclosure',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='transfers', to='disclosures.disclosure'),
        ),
        migrations.AddField(
            model_name='transfer',
            name='link',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='transfers', to='disclosures.link'),
        ),
        migrations.AddConstraint(
            model_name='copynote',
            constraint=models.UniqueConstraint(fields=('copy', 'answer_key'), name='one_note_a_copy'),
        ),
    ]
